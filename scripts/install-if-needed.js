// Lets `npm test`, `npm run demo` and an install from git work on a fresh clone, before anyone has run `npm ci`.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// During `npm install --global`, npm's own settings would send this install elsewhere. Its scripts would run us again.
const command = 'npm ci --include=dev --ignore-scripts --global=false --prefix=.';
if (!existsSync('node_modules/esbuild')) execSync(command, { stdio: 'inherit' });
