import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { generatedDocs } from '../../scripts/docs/pages.ts';
import { KINDS } from '../../src/kinds/registry.ts';

test('the generated pages are current (run `npm run generate:docs`)', async () => {
  for (const [path, text] of Object.entries(await generatedDocs())) expect(readFileSync(path, 'utf8')).toBe(text);
});

test('the example role may list every kind', () => {
  const { rules } = parse(readFileSync('examples/read-only-role.yaml', 'utf8'));
  const mayList = ({ group, plural }) =>
    rules.some(
      ({ apiGroups, resources }) => apiGroups.includes(group) && resources.some((one) => [plural, '*'].includes(one)),
    );
  expect(KINDS.filter((kind) => !mayList(kind)).map(({ kind }) => kind)).toEqual([]);
});
