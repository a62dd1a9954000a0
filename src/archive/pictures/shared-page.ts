import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { builtFile } from '../../platform/package-files.js';
import type { Grouping } from '../../projections/context/profile.js';
import type { CacheCauses } from '../spending.js';
import type { ProfilePicture, SessionPicture, UsagePicture } from './pictures.js';

/** All that a page to share holds. */
export type SharedPage = { by?: Grouping; since?: string } & (
  | ({ kind: 'session' } & SessionPicture)
  | { kind: 'store'; usage: UsagePicture; causes: CacheCauses['causes']; profile: ProfilePicture }
);

/** Writes one HTML file, with the data and the web app's own code to draw it. Its policy lets it load nothing. */
export async function writeSharedPage(page: SharedPage): Promise<string> {
  const script = await readFile(builtFile('web/shared-page.js'), 'utf8');
  const style = await readFile(builtFile('web/shared-page.css'), 'utf8');
  const policy = `default-src 'none'; script-src ${hashSource(script)}; style-src ${hashSource(style)}; base-uri 'none'; form-action 'none'`;
  // Without a `<`, no text from a log can end the element that holds it.
  const data = JSON.stringify(page).replaceAll('<', '\\u003c');

  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Verbatim</title>
<style>${style}</style>
</head>
<body>
<div id="root"></div>
<noscript>This page draws its charts with JavaScript. It loads nothing from the network.</noscript>
<script type="application/json" id="data">${data}</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

const hashSource = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
