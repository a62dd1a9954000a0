import { openUserPlugins } from '../config/composition/user-plugins.js';
import { type ReportOptions, reportConfig } from '../config/report/report.js';
import { evaluate } from '../eval/evaluate.js';
import type { SessionServices } from '../session/services.js';
import { createArchive } from './archive.js';
import type { Runtime } from './interface.js';
import { learnKeys } from './learn-keys.js';
import { answerApproval } from './methods/answer.js';
import { experimentMethods } from './methods/experiment-methods.js';
import { fileMethods } from './methods/file-methods.js';
import { listModels } from './methods/models.js';
import { replayMethod } from './methods/replay-method.js';
import { sendMail } from './methods/send-mail.js';
import { sessionMethods } from './methods/session-methods.js';
import { Taps } from './methods/taps.js';
import type { RuntimeOptions } from './options.js';
import { type SessionRunner, startSessionRunner } from './session-runner.js';

/**
 * Opens the store. Each session then has the plugins of its preset, the user's config and yours.
 *
 * @example
 * const runtime = await createRuntime({ keys: { deepseek: key } });
 * const { text } = await runtime.run('Why does the build fail?', { model: 'deepseek/deepseek-flash' });
 * await runtime.dispose();
 */
export async function createRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  const { runtime } = await startRuntime(options);
  return runtime;
}

/** A runtime, with what Verbatim's own front ends and workers need of its inside. */
export interface RuntimeInternals {
  runtime: Runtime;
  services: SessionServices;
  open: SessionRunner['open'];
}

/** `createRuntime` for Verbatim's own use. */
export async function startRuntime(options: RuntimeOptions): Promise<RuntimeInternals> {
  const runner = await startSessionRunner(options);
  const { env, services, liveStore, open, dispose } = runner;
  const taps = new Taps(runner);
  const { configLoader, ambient } = services;
  const openPlugins = () => openUserPlugins(configLoader);
  const config = (reportOptions: ReportOptions = {}) =>
    reportConfig(configLoader, reportOptions, services.credentialsIn);

  async function findSecrets() {
    await learnKeys(services);
    return services.secrets;
  }

  const runtime: Runtime = {
    ...createArchive(liveStore, { defaults: configLoader.defaults, ambient, env, openPlugins, findSecrets }),
    ...sessionMethods(open),
    ...fileMethods(runner),
    ...experimentMethods(services, liveStore),
    send: async (session, text, mail) => sendMail({ ...services, store: liveStore() }, session, text, mail),
    answer: async (approval, answer) => answerApproval({ ...services, store: liveStore() }, approval, answer),
    tap: taps.open.bind(taps),
    replay: replayMethod(runner),
    config,
    async models(provider, modelsOptions) {
      liveStore();
      return listModels(services, provider, modelsOptions);
    },
    eval: (tasks, evalOptions = {}) =>
      evaluate({ open, check: config, store: liveStore(), secrets: services.secrets }, tasks, evalOptions),
    dispose,
    [Symbol.asyncDispose]: dispose,
  };
  return { runtime, services, open };
}
