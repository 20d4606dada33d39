import { writeFileSync } from 'node:fs';
import { generatedDocs } from '../test/support/generated-docs.ts';

for (const [path, text] of Object.entries(await generatedDocs())) writeFileSync(path, text);
