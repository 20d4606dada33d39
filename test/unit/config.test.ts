import { join } from 'node:path';
import { recordingPath } from '../../scripts/harness/fixtures.ts';
import { mljob, mljobJson, ROOT, scratchDirectory } from '../../scripts/harness/run.ts';
import { readConfig } from '../../src/services/config.ts';
import { UNDESCRIBED } from '../support/kind-crds.ts';
import { undescribedFamily } from '../support/kind-samples.ts';

const VERSION_1 = { KUBECTL_MLJOB_CONFIG: join(ROOT, 'test/fixtures/formats/v1/config.yaml') };
const scratch = scratchDirectory();
afterAll(() => scratch.remove());

test('a config file of version 1 opens whole', () => {
  const { kinds, ignore } = readConfig(VERSION_1);
  expect(kinds).toEqual(['leaderworkersets.leaderworkerset.x-k8s.io']);
  expect(ignore.map(({ rules, namespaces }) => [rules, namespaces])).toEqual([
    [['overwritten-setting'], undefined],
    [['unknown-field', 'dropped'], ['sandbox']],
    [undefined, undefined],
  ]);
  expect([{ team: 'vision' }, { team: 'vision', tier: 'production' }].map(ignore[2].labels)).toEqual([true, false]);
});

test('its kinds are jobs in files too', async () => {
  const input = JSON.stringify({ kind: 'List', items: undescribedFamily() });
  const names = async (env) =>
    (await mljobJson(['list', '-f', '-'], { env, input })).jobs.map(({ object }) => object.name);
  const configured = { KUBECTL_MLJOB_CONFIG: scratch.write('kinds.yaml', `{version: 1, kinds: [${UNDESCRIBED}]}`) };
  expect([await names({}), await names(VERSION_1), await names(configured)]).toEqual([[], [], ['rich']]);
});

test.each([
  ['version: 2\nnews: []', 'needs a newer kubectl mljob'],
  ['kinds: []', 'it must say "version: 1"'],
  ['version: 1\nkind: []', 'Did you mean kinds?'],
  ['version: 1\nignore: [{}]', 'would hide every finding'],
  ['version: 1\nignore: [{rules: [unknown-feild]}]', 'Did you mean unknown-field?'],
])('%j is refused', async (text, reason) => {
  const env = { KUBECTL_MLJOB_CONFIG: scratch.write('config.yaml', text) };
  expect(await mljob(['list', '-f', recordingPath('healthy-lws-v0.10.0')], { env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(reason),
  });
});
