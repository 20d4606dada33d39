// Parses a directory of manifests with the plugin's YAML library, and does nothing with them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

const [directory] = process.argv.slice(2);
console.log(readdirSync(directory).map((name) => parse(readFileSync(join(directory, name), 'utf8'))).length);
