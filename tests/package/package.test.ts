import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { PYTHON_SETTINGS_FILE, pythonSettings } from '../../scripts/python-settings.js';
import { DECLARED_SETTINGS } from '../../src/events/settings.js';
import { ROOT, rig, startNode } from '../support/rig.js';

test('the example runs against the built package, and the library prints nothing of its own', async () => {
  const { env } = await rig();
  const { code, stdout, stderr } = await startNode([join(ROOT, 'examples/custom-tool.mjs')], { env }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/^The scripted model counts 412 bolts\.\n(Request \d: \d+ bytes, rebuilt exactly\n){2}$/);
});

test('no file of the package can be imported but its entry points', async () => {
  const script = "import('verbatim-agent/dist/index.js').catch((error) => console.log(error.code))";
  expect((await startNode(['-e', script], { cwd: ROOT, env: {} }).done).stdout).toBe('ERR_PACKAGE_PATH_NOT_EXPORTED\n');
});

test.each([
  ['supervisor', 'Steep and be still. Wake up better. A warm hug.', 3],
  ['pipeline', 'This release has a faster start and a fixed login.', 3],
  ['board', '4, 9, 16, 25, 36, 49', 3],
  ['peer-to-peer', 'Sold at 80.', 2],
])('the %s example delegates, and its requests rebuild', async (name, answer, children) => {
  const { env } = await rig();
  const { code, stdout, stderr } = await startNode([join(ROOT, `examples/delegation/${name}.mjs`)], { env }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain(`compatible/scripted answers: ${answer}\n`);
  expect(stdout.match(/^ {2}completed/gm)).toHaveLength(children);
  expect(stdout).toMatch(/\d+ requests rebuilt exactly\n$/);
});

test('the Python SDK has the settings as they are declared, or else "npm run generate" is due', () => {
  expect(readFileSync(PYTHON_SETTINGS_FILE, 'utf8')).toBe(pythonSettings());
});

test("an editor shows each setting's doc comment on the options in the built types", () => {
  const entry = join(ROOT, 'dist/types/index.d.ts');
  const program = ts.createProgram([entry], { strict: true, module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
  const symbol = checker.getAliasedSymbol(exported.find(({ name }) => name === 'SessionOptions'));
  const options = checker.getDeclaredTypeOfSymbol(symbol);
  const commentOn = (name) => ts.displayPartsToString(options.getProperty(name).getDocumentationComment(checker));

  expect(commentOn('maxSteps')).toBe('Model replies in one turn.');
  // Only Verbatim sets these two, so they are no options.
  const names = DECLARED_SETTINGS.map(([name]) => name).filter((name) => !['copyOf', 'baseUrlVariable'].includes(name));
  expect(names.filter((name) => !commentOn(name))).toEqual([]);
});
