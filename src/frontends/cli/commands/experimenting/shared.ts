import type { Command } from 'commander';
import * as z from 'zod';
import type { Problem } from '../../../../events/vocabulary.js';
import { oneLine } from '../../../views/text.js';
import {
  JSON_FLAG,
  numberParser,
  parsePositive,
  parseRequestNumber,
  REQUEST_NUMBER,
  SESSION,
} from '../../arguments.js';
import { INTERRUPTED } from '../../interrupt.js';
import { report } from '../../output/terminal.js';

/** Adds the arguments and the flags that every experiment takes. */
export function declareExperiment(command: Command): Command {
  const parseDollars = numberParser(z.number().nonnegative().describe('a number of dollars'));
  return command
    .argument('<session>', SESSION)
    .argument('<n>', REQUEST_NUMBER, parseRequestNumber)
    .option('--model <provider/id>', "the model to ask (default: the request's own)")
    .option('--base-url <url>', "the server's address, as its vendor's SDK takes it")
    .option('--max-cost <usd>', 'send no request that may take the cost past this', parseDollars)
    .option('--max-requests <n>', 'send no more requests than this', parsePositive)
    .option('--profile <name>', 'the profile that defines the provider')
    .option('--trust-project', "use the project's own config this time")
    .option(...JSON_FLAG);
}

const WAYS_ON: Record<string, string> = {
  max_cost: 'The same command with a higher --max-cost goes on from here.',
  max_requests: 'The same command with a higher --max-requests goes on from here.',
};

/** Says why an experiment has stopped early and how to go on, and gives the exit code. */
export function reportStop({ code, message }: Problem): number {
  report(`Stopped: ${oneLine(message)}`);
  report(WAYS_ON[code] ?? 'The same command goes on from here.');
  return code === 'cancelled' ? INTERRUPTED : 1;
}
