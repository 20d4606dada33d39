// Lets `npm test` and `npm run demo` work on a fresh clone, before anyone has run `npm ci`.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/.package-lock.json')) execSync('npm ci --include=dev', { stdio: 'inherit' });
