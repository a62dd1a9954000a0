import { homedir, hostname } from 'node:os';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { proxyFor } from '../../platform/network/user-proxy.js';
import { MASK, type Secrets } from '../../platform/secrets.js';
import type { Target } from './target.js';

/** A known text that must not be shown, and what stands in its place. */
interface Private {
  text: string | undefined;
  label: string;
}

/** A shorter text would be found inside ordinary sentences, and gives nothing away. */
const SHORTEST_HIDDEN = 3;
/** These names tell nothing of anyone, and servers use them as words. */
const COMMON_NAMES = ['user', 'root', 'node', 'localhost'];

/** The variables that name a cloud's project, profile or tenant. */
const ACCOUNT_VARIABLE = /^(GOOGLE|GCLOUD|ANTHROPIC|AWS|AZURE)_\w*(PROJECT|PROFILE|TENANT|RESOURCE)/;

/** What servers quote in their errors. The order matters: a URL holds a host and a path. */
const SHAPES = [
  { label: '[url]', shape: /\b[a-z][a-z\d+]*:\/\/[^\s"'<>]*[^\s"'<>.,:;)]/gi },
  { label: '[email]', shape: /[\w.+-]+@[a-z][\w-]*(\.[\w-]+)+/gi },
  { label: MASK, shape: /[\w-]*\*{3,}[\w-]*|\b(sk|gsk|xai)[-_][\w.-]{4,}|(?<=\bBearer )[\w.~+/=-]{8,}/g },
  {
    label: '[account]',
    shape: /\barn:[\w:/.-]+|\bprojects\/[\w.:-]+|\b(org|proj|user)[-_](?=\w*[\dA-Z])\w{6,}|\b\d{12}\b/g,
  },
  { label: '[account]', shape: /(?<=\bft:[\w.-]+:)\S+|(?<=\bproject ['"]?)\w+-[\w-]+/g },
  { label: '[path]', shape: /(?<![\w.\]/-])(~|(?!\/v\d))(\/[\w.@+-]+){2,}|\b[A-Z]:\\[^\s"']+/g },
  { label: '[host]', shape: /\b\d{1,3}(\.\d{1,3}){3}\b|\[[\da-f]*:[\da-f:]+\]|\b[a-z][\w.-]*:\d{4,5}\b/gi },
  {
    label: '[host]',
    shape:
      /\b([\w-]+\.)+(com|net|org|io|ai|dev|app|cloud|co|edu|gov|internal|local|lan|corp|svc|example|test)(\.[a-z]{2})?\b/gi,
  },
  { label: '[id]', shape: /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|(?=[a-z]*\d)[a-z\d]{20,}/gi },
];

/** Makes the function that takes credentials, addresses, names and paths out of a text for the report. */
export function createRedactor(target: Target, env: Environment, secrets: Secrets): (text: string) => string {
  const { credentials, others } = listPrivate(target, env);
  return (text) => {
    const masked = hideAll(secrets.mask(text), credentials);
    // A folder's name may have spaces, so the known ones go before any path is found by its shape.
    const withoutHome = [resolveHome(env), process.cwd(), env.HOME ?? homedir()].reduce(hideFolder, masked);
    const shapeless = SHAPES.reduce((rest, { shape, label }) => rest.replace(shape, label), withoutHome);
    return hideAll(shapeless, others);
  };
}

function listPrivate({ header, credentials }: Target, env: Environment): Record<'credentials' | 'others', Private[]> {
  const server = new URL(header.route.baseUrl);
  const hosts = [server.hostname, proxyFor(server, env)?.hostname, hostname()];
  const accounts = Object.keys(env)
    .filter((name) => ACCOUNT_VARIABLE.test(name))
    .map((name) => env[name]);
  const users = [env.USER, env.LOGNAME, env.HOME?.split('/').at(-1)];
  return {
    credentials: credentials.map((text) => ({ text, label: MASK })),
    others: [
      ...accounts.map((text) => ({ text, label: '[account]' })),
      ...hosts.map((text) => ({ text, label: '[host]' })),
      ...users.map((text) => ({ text, label: '[user]' })),
    ],
  };
}

function hideFolder(text: string, folder: string): string {
  return folder.length < SHORTEST_HIDDEN ? text : text.replaceAll(folder, '~/some/folder');
}

function hideAll(text: string, known: Private[]): string {
  return known.reduce(hideWord, text);
}

function hideWord(text: string, { text: word = '', label }: Private): string {
  if (word.length < SHORTEST_HIDDEN || COMMON_NAMES.includes(word)) return text;
  const literal = word.replace(/[^\w]/g, (character) => `\\${character}`);
  return text.replace(new RegExp(`(?<![a-z\\d])${literal}(?![a-z\\d])`, 'gi'), label);
}
