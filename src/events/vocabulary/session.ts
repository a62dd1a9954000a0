import * as z from 'zod';
import { sha256 } from '../content.js';
import { grants } from '../rights.js';
import { settings } from '../settings.js';
import { tags } from '../tags.js';
import { counted } from '../texts.js';
import { defineEvent, noTexts } from './define-event.js';
import { amount, problem, seq, sessionId, turnStatus } from './values.js';

/** The life of a session and of its turns. */
export const sessionEvents = {
  'session/created': defineEvent({
    data: z.object({
      /** The session that delegated to this one. */
      parent: sessionId.nullable(),
      depth: amount,
      /** The last event that a fork inherits. */
      origin: z.object({ session: sessionId, seq, hash: sha256 }).nullable(),
      /** The session whose limits this one shares, if that is another. */
      root: sessionId.optional(),
      /** The subagent provider that runs the session. A log that a tree shares has none. */
      provider: z.string().optional(),
      /** The name of a named agent, or of a shared log. */
      name: z.string().optional(),
      /** An external agent's model, as its program names it. */
      model: z.string().optional(),
      /** Set if the child was given a copy of its parent's workspace. */
      isolated: z.literal(true).optional(),
      /** Set if the session holds the probes of its origin's last request. */
      experiment: z.literal(true).optional(),
      /** Present if another program ran the session. `tool` is `tap` or the imported program, and `id` its own id. */
      foreign: z.object({ tool: z.string(), id: z.string().optional(), cwd: z.string() }).optional(),
      /** The first session of the tap's run that recorded this one. It is missing on that first session itself. */
      tappedWith: z.string().optional(),
      /** The labels of a tapped session, which has no settings to hold them. */
      tags: tags.optional(),
    }),
    describe({ parent, depth, origin, experiment, foreign }, session) {
      const facts = [session];
      if (parent) facts.push(`child of ${parent} at depth ${depth}`);
      if (origin) facts.push(`${experiment ? 'experiment on' : 'fork of'} ${origin.session}`);
      if (foreign) facts.push(`from ${foreign.tool}`);
      return facts.join(', ');
    },
    texts: noTexts,
  }),

  'session/configured': defineEvent({
    data: z.object({
      settings,
      /** The permissions in the user's config, which hold beside the session's own. */
      permissions: grants.optional(),
      /** The rules from other programs' files that hold too, written as ours. */
      importedRules: z.record(z.enum(['allow', 'ask', 'deny']), z.array(z.string())).optional(),
      plugins: z.array(
        z.object({
          id: z.string(),
          /** Where the plugin's code is from, and a hash of that code. A built-in plugin has neither. */
          from: z.string().optional(),
          sha256: sha256.optional(),
          config: z.unknown().optional(),
        }),
      ),
    }),
    describe: ({ settings, plugins }) => `${settings.model} in ${settings.cwd}, ${counted(plugins.length, 'plugin')}`,
    texts: noTexts,
  }),

  /** The user has gone on with an imported session. The latest settings are the user's, and earlier answers lapse. */
  'session/adopted': defineEvent({
    data: z.object({
      cwd: z.string(),
      /** The names of the imported settings that no longer hold. */
      dropped: z.array(z.string()),
    }),
    describe({ cwd, dropped }) {
      const fact = `This session was imported, so it goes on with your own address and rights, in ${cwd}.`;
      return dropped.length > 0 ? `${fact} Not taken from its log: ${dropped.join(', ')}.` : fact;
    },
    texts: noTexts,
  }),

  /** The user's title, which takes the place of the one made from the first prompt. The model never sees it. */
  'session/renamed': defineEvent({
    data: z.object({ title: z.string().min(1) }),
    describe: ({ title }) => title,
  }),

  /** Something that the user should know. The model never sees it. */
  'session/warned': defineEvent({
    data: z.object({ text: z.string() }),
    describe: ({ text }) => text,
    texts: noTexts,
  }),

  /** Something that the user should know, and that is no fault. The model never sees it. */
  'session/noted': defineEvent({
    data: z.object({ text: z.string() }),
    describe: ({ text }) => text,
    texts: noTexts,
  }),

  'turn/started': defineEvent({
    data: z.object({
      /** The inbox items that the turn answers. Steering can start a turn too, and is not listed. */
      answers: z.array(seq),
    }),
    describe: () => '',
    texts: noTexts,
  }),

  'turn/ended': defineEvent({
    data: z.object({
      status: turnStatus,
      error: problem.optional(),
      /** The last event before the turn was told to stop. */
      stoppedAt: seq.optional(),
      /** What an isolated child's parent is told of the merge of the child's changes. */
      mergeReport: z.string().optional(),
    }),
    describe: ({ status, error }) => (error?.message ? `${status}: ${error.message}` : status),
    texts: noTexts,
  }),

  /** How many items of another program's log have been imported, and a hash by which that part is recognised. */
  'import/advanced': defineEvent({
    data: z.object({ items: amount, digest: z.string() }),
    texts: noTexts,
  }),
};
