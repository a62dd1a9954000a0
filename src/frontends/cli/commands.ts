import type { CommandDefinition } from './command.js';
import { bisectCommand } from './commands/experimenting/bisect.js';
import { experimentsCommand } from './commands/experimenting/experiments.js';
import { whatifCommand } from './commands/experimenting/whatif.js';
import { answerCommand } from './commands/managing/answer.js';
import { backupCommand } from './commands/managing/backup.js';
import { cancelCommand } from './commands/managing/cancel.js';
import { exportCommand } from './commands/managing/export.js';
import { forkCommand } from './commands/managing/fork.js';
import { importCommand } from './commands/managing/import.js';
import { pruneCommand } from './commands/managing/prune.js';
import { renameCommand } from './commands/managing/rename.js';
import { rmCommand } from './commands/managing/rm.js';
import { tapCommand } from './commands/managing/tap/tap.js';
import { undoCommand } from './commands/managing/undo.js';
import { approvalsCommand } from './commands/reading/approvals.js';
import { blameCommand } from './commands/reading/blame.js';
import { cacheCommand } from './commands/reading/cache.js';
import { changesCommand } from './commands/reading/changes.js';
import { contextCommand } from './commands/reading/context.js';
import { costCommand } from './commands/reading/cost.js';
import { diffCommand } from './commands/reading/diff.js';
import { logCommand } from './commands/reading/log.js';
import { replayCommand } from './commands/reading/replay.js';
import { requestCommand } from './commands/reading/request.js';
import { sessionsCommand } from './commands/reading/sessions.js';
import { treeCommand } from './commands/reading/tree.js';
import { verifyCommand } from './commands/reading/verify.js';
import { whyCommand } from './commands/reading/why.js';
import { acpCommand } from './commands/running/acp.js';
import { chatCommand } from './commands/running/chat.js';
import { compactCommand } from './commands/running/compact.js';
import { enqueueCommand } from './commands/running/enqueue.js';
import { evalCommand } from './commands/running/eval.js';
import { resumeCommand } from './commands/running/resume.js';
import { runCommand } from './commands/running/run.js';
import { webCommand } from './commands/running/web.js';
import { workerCommand } from './commands/running/worker.js';
import { completionsCommand } from './commands/setup/completions/completions.js';
import { configCommand } from './commands/setup/config.js';
import { demoCommand } from './commands/setup/demo.js';
import { doctorCommand } from './commands/setup/doctor.js';
import { mcpCommand } from './commands/setup/mcp/mcp.js';
import { modelsCommand } from './commands/setup/models.js';
import { trustCommand } from './commands/setup/trust.js';

/** Every built-in command, in the order of the help. */
export const COMMANDS: CommandDefinition[] = [
  chatCommand,
  webCommand,
  runCommand,
  resumeCommand,
  approvalsCommand,
  answerCommand,
  compactCommand,
  enqueueCommand,
  workerCommand,
  acpCommand,
  evalCommand,
  tapCommand,
  sessionsCommand,
  logCommand,
  requestCommand,
  diffCommand,
  changesCommand,
  blameCommand,
  whyCommand,
  whatifCommand,
  bisectCommand,
  experimentsCommand,
  cacheCommand,
  costCommand,
  contextCommand,
  treeCommand,
  verifyCommand,
  replayCommand,
  cancelCommand,
  undoCommand,
  forkCommand,
  renameCommand,
  rmCommand,
  pruneCommand,
  backupCommand,
  exportCommand,
  importCommand,
  modelsCommand,
  mcpCommand,
  configCommand,
  trustCommand,
  doctorCommand,
  completionsCommand,
  demoCommand,
];
