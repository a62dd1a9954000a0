import { ruleSaver } from '../config/edit-config.js';
import type { LogWriter } from '../core/log/log-writer.js';
import type { TreeHosts } from '../permissions/hosts/call-gate.js';
import { HostQuestions } from '../permissions/hosts/questions.js';
import { SessionHosts } from '../permissions/hosts/session-hosts.js';
import type { Opening } from './opening/opening.js';
import type { SessionSettings } from './session-settings.js';

/** Opens a session's host gates. A child's follow the rules and the answers of its tree's top session. */
export function openHosts(opening: Opening, log: LogWriter, settings: SessionSettings): SessionHosts {
  const { parent } = opening.placement;
  const hosts = new SessionHosts(log, parent?.hosts ?? treeHosts(opening, log, settings));

  opening.cleanup.add('hosts', async () => {
    hosts.close();
    // The end of a withdrawn question must be logged before this log closes.
    if (!parent) await hosts.tree.questions.settled();
  });
  return hosts;
}

function treeHosts({ services, options }: Opening, log: LogWriter, settings: SessionSettings): TreeHosts {
  const currentRules = () => settings.current.hostRules;
  return {
    policy: () => settings.current,
    questions: new HostQuestions(log, options, currentRules, ruleSaver(services.configLoader.sources)),
  };
}
