// The guard of every kind, on a real server.
import fc from 'fast-check';
import { decodes } from '../../src/decode/decoder.ts';
import { DEEPEST } from '../../src/guard/cel-walk.ts';
import { isBuiltIn, isChecked } from '../../src/guard/coverage.ts';
import { BINDINGS, guardObjects, POLICIES } from '../../src/guard/policy.ts';
import { withValue } from '../../src/json/changes.ts';
import { toDotted } from '../../src/json/path.ts';
import { KINDS, resourceId } from '../../src/kinds/registry.ts';
import { collectionPath } from '../support/api.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { installCrd, openCrd } from '../support/crds.ts';
import { filledValue, oversizedKind } from '../support/guarded-kinds.ts';
import { waitFor } from '../support/wait.ts';

const GUARDED = KINDS.filter((kind) => !isBuiltIn(kind));
const versionsOf = ({ profiles }) => [...new Set(profiles.map(({ version }) => version))];
const metadata = { name: 'probe', namespace: 'default' };

let plane, api;

/** Undefined if the job is let in. */
async function refusalOf({ group, kind }, version, fields) {
  const job = { ...fields, apiVersion: `${group}/${version}`, kind, metadata };
  return (await api.send('POST', `${collectionPath(job)}?dryRun=All`, job)).body.message;
}

async function install(kind) {
  const [policy, binding] = guardObjects(kind);
  for (const [{ plural }, object] of [
    [POLICIES, policy],
    [BINDINGS, binding],
  ]) {
    const { status, body } = await api.send('POST', `/apis/${object.apiVersion}/${plural}`, object);
    if (status !== 201) throw new Error(`the server refuses the guard of ${resourceId(kind)}: ${body.message}`);
  }
}

beforeAll(async () => {
  const kinds = [...GUARDED, oversizedKind];
  ({ api } = plane = await startControlPlane());
  await Promise.all(kinds.map((kind) => installCrd(api, openCrd(kind.kind, versionsOf(kind), { group: kind.group }))));
  for (const kind of kinds) await install(kind);
});
afterAll(() => plane?.stop());

test.each(GUARDED.map((kind) => [resourceId(kind), kind]))(
  '%s: a job with every field set is let in, and refused by name once one is wrong',
  async (_id, kind) => {
    for (const version of versionsOf(kind)) {
      const { type } = kind.profiles.find((profile) => profile.version === version);
      const { value, scalars } = filledValue(type);
      const checked = scalars.filter((path) => path[0] === 'spec' && isChecked(kind, version, path));
      // A fault amid all the other fields also shows that the whole job was walked within the cost limit.
      for (const path of fc.sample(fc.constantFrom(...checked), { seed: 1, numRuns: 2 })) {
        const refusal = await waitFor('a refusal', () => refusalOf(kind, version, withValue(value, path, [])));
        expect(refusal).toContain(`denied request: ${toDotted(path)} must be`);
      }
      expect([decodes(value, type), await refusalOf(kind, version, value)]).toEqual([true, undefined]);
    }
  },
);

test('a type that is too large and too deep is checked as far as it fits, and lets the rest in', async () => {
  const withSpec = (spec) => refusalOf(oversizedKind, 'v1', { spec });
  const withStep = (step) => withSpec({ steps: [[{}, step]] });
  const nested = (depth, step) => (depth === 0 ? step : { inline: nested(depth - 1, step) });
  expect(await waitFor('a refusal', () => withStep({ timeout: '2d' }))).toContain('[0][1].timeout must be a duration');

  const room = DEEPEST - ['spec', 'steps', 0, 1, 'weight'].length;
  expect(await withStep(nested(room, { weight: '1' }))).toContain(`${'.inline'.repeat(room)}.weight must be a number`);
  expect(await withStep(nested(room + 1, { weight: '1' }))).toBeUndefined();
  const healthy = { timeout: '1h30m', weight: 0.5, args: { a: [1], b: { c: null }, d: true }, unknown: [1] };
  expect([await withStep(healthy), await withStep(nested(40, healthy))]).toEqual([undefined, undefined]);

  expect(await withSpec({ sources: { Source0: { Source0Url: 1 } } })).toContain('Source0Url must be a string');
  expect(await withSpec({ sources: { Source1499: [] } })).toContain('Source1499 must be a map');
  expect(await withSpec({ sources: { Source1499: { Source1499Url: 'x', labels: { a: 'b' } } } })).toBeUndefined();
});
