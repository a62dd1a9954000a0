import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, VerbatimError } from '../events/errors.js';
import type { Problem } from '../events/vocabulary.js';
import { type Divergence, describePlace } from './divergence.js';

/** One replay, as a report shows it. */
export interface ReportedCase {
  name: string;
  seconds: number;
  divergence: Divergence | null;
  error?: Problem;
}

const SUITE_NAME = 'verbatim replay';

/** Parsers refuse a text node of more than about ten million bytes, and nobody reads a diff as long as this. */
const MAX_DIFF_CHARACTERS = 100_000;

/** XML 1.0 has no way at all to write these, not even as a reference. */
const NOT_IN_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** Writes a JUnit report. A divergence is a failure, and what could not be replayed is an error. */
export function writeJunit(file: string, cases: ReportedCase[]): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, junitReport(cases));
  } catch (error) {
    throw new VerbatimError('usage', `Cannot write ${file}: ${messageOf(error)}`);
  }
}

function junitReport(cases: ReportedCase[]): string {
  const totals = attributes({
    name: SUITE_NAME,
    tests: cases.length,
    failures: cases.filter(({ divergence }) => divergence).length,
    errors: cases.filter(({ error }) => error).length,
    time: cases.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3),
  });
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases.map(testCase),
    '  </testsuite>',
    '</testsuites>',
  ];
  return `${lines.join('\n')}\n`;
}

function testCase(reported: ReportedCase): string {
  const { name, seconds } = reported;
  const start = `    <testcase ${attributes({ name, classname: SUITE_NAME, time: seconds.toFixed(3) })}`;
  const fault = faultElement(reported);
  return fault ? `${start}>\n      ${fault}\n    </testcase>` : `${start}/>`;
}

function faultElement({ error, divergence }: ReportedCase): string | undefined {
  if (error) {
    return `<error ${attributes({ type: error.code, message: error.message })}>${escapeText(error.message)}</error>`;
  }
  if (!divergence) return undefined;

  const { diff } = divergence;
  const shown = diff.length > MAX_DIFF_CHARACTERS ? `${diff.slice(0, MAX_DIFF_CHARACTERS)}\n[The diff goes on.]` : diff;
  const message = `Diverged ${describePlace(divergence)}`;
  return `<failure ${attributes({ type: 'divergence', message })}>${escapeText(shown)}</failure>`;
}

function attributes(values: Record<string, string | number>): string {
  const escapeValue = (text: string) => escapeText(text).replace(/["\t\n]/g, asReference);
  return Object.entries(values)
    .map(([name, value]) => `${name}="${escapeValue(String(value))}"`)
    .join(' ');
}

function escapeText(text: string): string {
  const asEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(NOT_IN_XML, asEscape).replace(/[&<>\r]/g, asReference);
}

const asReference = (character: string) => `&#${character.charCodeAt(0)};`;
