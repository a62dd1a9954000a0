import { WorkspaceCopy } from '../../eval/workspace-copy.js';
import type { Environment } from '../../platform/files/home.js';
import type { Runtime } from '../../runtime/interface.js';
import type { RuntimeOptions } from '../../runtime/options.js';
import { startRuntime } from '../../runtime/runtime.js';

/** The variables whose values are masked in a recording, beside the model's keys. */
const SECRET_VARIABLE = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)/i;

/** These would lead a test to the user's own store, config or limits. */
const OWN_VARIABLES = ['VERBATIM_HOME', 'VERBATIM_STORE', 'VERBATIM_LIMITS', 'XDG_CONFIG_HOME'];

/** Where a test records or replays. Nothing in it depends on whose machine that is. */
export interface TestPlace {
  runtime: Runtime;
  /** A copy of the test's files. */
  cwd: string;
  /** Gives a text as the log would have it. */
  mask(text: string): string;
}

/** Runs a task in a fresh copy of the test's files. */
type InNewCopy = (task: (place: TestPlace) => Promise<void>) => Promise<void>;

/** Starts a runtime with a temporary home, for as long as `use` takes. */
export function withTestPlace<Result>(
  files: string | undefined,
  options: RuntimeOptions,
  use: (inNewCopy: InNewCopy) => Promise<Result>,
): Promise<Result> {
  return withCopy(undefined, async (home) => {
    const env = withHome(options.env ?? process.env, home);
    const { runtime, services } = await startRuntime({ ...options, env });
    try {
      const { secrets } = services;
      for (const [name, value] of Object.entries(env)) {
        if (SECRET_VARIABLE.test(name)) secrets.add(value);
      }
      const mask = (text: string) => secrets.mask(text);
      return await use((task) => withCopy(files, (cwd) => task({ runtime, cwd, mask })));
    } finally {
      await runtime.dispose();
    }
  });
}

function withHome(env: Environment, home: string): Environment {
  const kept = Object.entries(env).filter(([name]) => !OWN_VARIABLES.includes(name));
  return { ...Object.fromEntries(kept), HOME: home };
}

async function withCopy<Result>(original: string | undefined, use: (folder: string) => Promise<Result>) {
  const copy = new WorkspaceCopy(original);
  try {
    copy.fill();
    return await use(copy.path);
  } finally {
    copy.remove();
  }
}
