import { ANCHOR, SHARED } from './files.mjs';

const edit = (path, mark) => ({ name: 'edit', arguments: { path, old_text: ANCHOR, new_text: `${mark}\n${ANCHOR}` } });

/**
 * The ways in which the agent changes files. Each gives a call, or a command for the shell. `path` is one of the
 * agent's files as they were before the reply, so some calls fail. `mark` is a word that no other call has.
 */
export const FILE_CALLS = {
  'write a new file': ({ mark, text }) => ({
    name: 'write',
    arguments: { path: `new/${mark}.txt`, content: `${text}\n${ANCHOR}\n` },
  }),
  'write over a file': ({ path, mark, text }) => ({ name: 'write', arguments: { path, content: `${mark}${text}` } }),
  'edit a file': ({ path, mark }) => edit(path, mark),
  'edit the long file': ({ mark }) => edit('long.txt', mark),
  'change the shared file': ({ mark }) => `sed -i '1s/.*/${mark}/' ${SHARED}`,
  append: ({ path, mark }) => `echo ${mark} >> '${path}'`,
  'write bytes': ({ path, mark }) => `printf '\\0\\377${mark}\\r' > '${path}'`,
  'write slowly': ({ path, mark }) => `{ echo half; sleep 0.05; echo ${mark}; } > '${path}'`,
  'write many files': ({ mark }) => `mkdir -p many; for n in 1 2 3 4 5; do echo ${mark} $n > many/$n; done`,
  remove: ({ path }) => `rm '${path}'`,
  'remove a folder': () => 'rm -r src',
  rename: ({ path, mark }) => `mv '${path}' ${mark}.moved`,
  'rename a folder': ({ mark }) => `mv src ${mark}`,
  'turn a file into a folder': ({ path, mark }) => `rm '${path}' && mkdir '${path}' && echo ${mark} > '${path}/in'`,
  'turn a folder into a file': ({ mark }) => `rm -r src; echo ${mark} > src`,
  chmod: ({ path }) => `chmod 750 '${path}'`,
  link: ({ path }) => `ln -sfn '${path}' link`,
};
