import { once } from 'node:events';
import { SYSTEM_AMBIENT } from '../../../../../core/log/system-ambient.js';
import { messageOf, VerbatimError } from '../../../../../events/errors.js';
import { checkTags, type Tags } from '../../../../../events/tags.js';
import { counted } from '../../../../../events/texts.js';
import { collectSecrets } from '../../../../../foreign/secrets.js';
import { Recorder } from '../../../../../foreign/tap/recorder.js';
import { startTap } from '../../../../../foreign/tap/thread.js';
import { PriceList } from '../../../../../providers/model/facts/price-list.js';
import type { Archive } from '../../../../../runtime/archive.js';
import { describeCost, describeTokens } from '../../../../views/describe.js';
import { type Line, renderLines, styled } from '../../../../views/layout.js';
import { cacheLines } from '../../../../views/reports/cache.js';
import { oneLine } from '../../../../views/text.js';
import { onInterrupt } from '../../../interrupt.js';
import { print, report } from '../../../output/terminal.js';
import { chooseUpstream, lowerRecorderPriority, runThroughTap } from '../../../tapped-program.js';
import { withPricedArchive } from '../../../with-archive.js';

const MAX_REPORTED = 10;

export interface RecordFlags {
  upstream?: string;
  port?: number;
  keepResponses?: boolean;
  tags?: Tags;
}

/** What the tap does while its proxy listens. */
interface TapMode {
  /** Whether news is shown as it comes. A program has the terminal to itself until it ends. */
  isLive: boolean;
  /** Gives the exit code when the tap is to stop. */
  use(tapUrl: string): Promise<number>;
}

/** Passes a program's requests on to its model, records them, and then reports on the sessions. */
export async function record(program: string[], flags: RecordFlags): Promise<number> {
  checkTags(flags.tags);
  const upstream = await chooseUpstream(flags.upstream, program);
  const mode = program.length > 0 ? programMode(program, upstream) : serverMode(upstream);

  const warnings = new Set<string>();
  function warn(text: string): void {
    if (mode.isLive && !warnings.has(text)) report(`Warning: ${text}`);
    warnings.add(text);
  }
  function onSession(id: string): void {
    if (mode.isLive) report(`Session ${id} has begun.`);
  }

  return withPricedArchive(async (archive, store, prices) => {
    if (store.readOnly) throw new VerbatimError('store_unavailable', store.readOnly);
    const services = { store, secrets: collectSecrets(process.env), ambient: SYSTEM_AMBIENT };
    const priceList = new PriceList(process.env);
    const recorder = new Recorder(services, {
      upstream,
      cwd: process.cwd(),
      prices,
      priceList,
      warn,
      onSession,
      keepResponses: flags.keepResponses,
      tags: flags.tags,
    });

    let exitCode: number;
    try {
      const proxy = await startTap({
        upstream,
        port: flags.port ?? 0,
        env: process.env,
        warn,
        record: (exchange) => recorder.record(exchange),
      });
      exitCode = await mode.use(proxy.url).finally(() => proxy.close());
    } finally {
      await recorder.close();
    }

    const lines = await reportLines(archive, recorder.sessions).catch((error) => [
      `There is no report: ${messageOf(error)}`,
    ]);
    const keptBack = mode.isLive ? [] : [...warnings].map((text) => `Warning: ${text}`);
    process.stderr.write(renderLines([...lines, ...keptBack]));
    return exitCode;
  });
}

function programMode(program: string[], upstream: URL): TapMode {
  return { isLive: false, use: (tapUrl) => runThroughTap(program, upstream, tapUrl) };
}

function serverMode(upstream: URL): TapMode {
  const signal = onInterrupt();
  return {
    isLive: true,
    async use(tapUrl) {
      lowerRecorderPriority();
      print(tapUrl);
      report(`Use that in place of ${upstream.href}. Ctrl-C stops the tap.`);
      if (!signal.aborted) await once(signal, 'abort');
      return 0;
    },
  };
}

async function reportLines(archive: Archive, sessions: string[]): Promise<Line[]> {
  if (sessions.length === 0) {
    return ["The tap saw no request. Does a config file, such as Claude Code's settings.json, set the base URL?"];
  }

  const lines: Line[] = [];
  for (const session of sessions.slice(0, MAX_REPORTED)) lines.push('', ...(await sessionLines(archive, session)));

  const unreported = sessions.length - MAX_REPORTED;
  const more = unreported > 0 ? `"verbatim sessions" lists ${unreported} more. ` : '';
  return [...lines, '', `${more}Look closer with "verbatim web", or: verbatim why ${sessions[0]} "some text"`];
}

async function sessionLines(archive: Archive, session: string): Promise<Line[]> {
  const { title, usage, parent } = await archive.tree(session);
  const lines: Line[] = [
    [styled('bold', `Session ${session}`), `${parent ? `, a child of ${parent}` : ''}: ${oneLine(title, 60)}`],
    `${counted(usage.requests, 'request')}, ${describeTokens(usage)}, ${describeCost(usage.usd)}.`,
  ];

  const failures = (await archive.log(session)).filter((event) => event.type === 'request/failed');
  const lastError = failures.at(-1)?.data.error.message;
  if (lastError) lines.push(`${counted(failures.length, 'request')} failed. The last said: ${oneLine(lastError, 300)}`);

  const cache = await archive.cache(session);
  return cache.requests.length > 1 ? [...lines, ...cacheLines(cache)] : lines;
}
