import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { packageFile } from '../package-files.js';

export interface BuiltPage {
  /** The document up to its script. Blocks of data may stand between the two parts. */
  opening: string;
  closing: string;
  policy: string;
}

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath d='M1 5h14M8 5v5' stroke='%233b78d8' stroke-width='2'/%3E%3Ccircle cx='8' cy='11' r='3' fill='%233b78d8'/%3E%3C/svg%3E";

/** The page of a source folder as one document, which may run its own script and load nothing from anywhere. */
export function builtPage(folder: string, connectsTo: "'self'" | "'none'"): BuiltPage {
  const asset = (type: string): string => readFileSync(packageFile('dist', 'pages', `${folder}.${type}`), 'utf8');
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const script = asset('js');
  const style = asset('css');
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    'img-src data:',
    `connect-src ${connectsTo}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
  const opening = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agent-taps</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<div id="app"></div>
<noscript>This page needs JavaScript.</noscript>
`;
  return { opening, closing: `<script>${script}</script>\n</body>\n</html>\n`, policy };
}
