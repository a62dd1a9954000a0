import { nanoid } from 'nanoid';

/** A temporary file takes only the start of its target's name, so that its own name cannot be too long. */
const NAME_PREFIX_LENGTH = 40;

/** The second form is that of the sandbox and of SSH. */
const TEMPORARY = /(^|\/)\.([^/]+\.[\w-]{8}|verbatim\.[^/]+)\.tmp$/;

/** A new name for the file that is written first, and then renamed to `name`. */
export const temporaryName = (name: string): string => `.${name.slice(0, NAME_PREFIX_LENGTH)}.${nanoid(8)}.tmp`;

/** Whether a path looks like one of the temporary files through which a world writes. */
export const isTemporaryFile = (path: string): boolean => TEMPORARY.test(path);
