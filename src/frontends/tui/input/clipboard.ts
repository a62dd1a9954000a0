import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { systemCode } from '../../../events/errors.js';
import { MAX_FILE_BYTES } from '../../../platform/images/limits.js';

/** A program that writes out the clipboard's image as a PNG. */
interface Reader {
  program: string;
  args: string[];
  decode?(output: Buffer): Buffer;
}

const TIMEOUT_MS = 10_000;

const WAYLAND: Reader = { program: 'wl-paste', args: ['--type', 'image/png'] };
const X11: Reader = { program: 'xclip', args: ['-selection', 'clipboard', '-target', 'image/png', '-out'] };
const MACOS: Reader = {
  program: 'osascript',
  args: ['-e', 'the clipboard as «class PNGf»'],
  decode: (output) => Buffer.from(output.toString().replace('«data PNGf', ''), 'hex'),
};

const OTHER_WAYS = 'You can also drop a file on the terminal, or use /attach.';

/** Reads the image in the clipboard of this machine's desktop. A terminal itself pastes only text. */
export async function readClipboardImage(): Promise<Buffer> {
  const { program, args, decode } = chooseReader();
  try {
    const options = { encoding: 'buffer', timeout: TIMEOUT_MS, maxBuffer: 2 * MAX_FILE_BYTES } as const;
    const { stdout } = await promisify(execFile)(program, args, options);
    return decode?.(stdout) ?? stdout;
  } catch (error) {
    if (systemCode(error) === 'ENOENT') throw new Error(`Install ${program} to paste an image. ${OTHER_WAYS}`);
    throw new Error(`${program} found no image in the clipboard. ${OTHER_WAYS}`);
  }
}

function chooseReader(): Reader {
  if (process.platform === 'darwin') return MACOS;
  if (process.env.WAYLAND_DISPLAY) return WAYLAND;
  if (process.env.DISPLAY) return X11;
  throw new Error(`There is no desktop here, and so no clipboard. ${OTHER_WAYS}`);
}
