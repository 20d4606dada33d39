import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { argumentsFor, INCIDENTS, incidentsIn, missesOf } from '../../scripts/harness/incidents.ts';
import { mljobJson } from '../support/in-process.ts';

const findingsOf = async (incident) => (await mljobJson(['doctor', ...argumentsFor(INCIDENTS, incident)])).findings;
const incidents = incidentsIn(INCIDENTS);
const incident = (id) => incidents.find((one) => one.id === id);

test.each(incidents.filter(({ knownMiss, needsLogs }) => !knownMiss && !needsLogs))('$id: $truth', async (one) => {
  expect(missesOf(one, await findingsOf(one))).toEqual([]);
});

test.each(incidents.filter(({ knownMiss }) => knownMiss))(
  '$id is reported, with no claim to know the cause',
  async (one) => {
    expect(await findingsOf(one)).toMatchObject([{ severity: 'warning', outlook: 'unknown' }]);
  },
);

test('a job that waits behind stuck jobs alone is not told to wait', async () => {
  const waiting = (await findingsOf(incident('r05'))).find(({ object }) => object.name === 'chert');
  expect(waiting).toMatchObject({ outlook: 'change', remedy: expect.stringContaining('research/dacite') });
});

test('a container that has failed for good in a running pod is named with its exit code', async () => {
  expect(await findingsOf(incident('r03'))).toMatchObject([
    { message: expect.stringMatching(/ray-job-submitter.*code 1/s) },
  ]);
});

test.each(['r14', 'r28'])('%s has one cause, and so one finding', async (id) => {
  expect(await findingsOf(incident(id))).toHaveLength(1);
});

test('a job that has enough executors to work is not in a deadlock', async () => {
  expect(JSON.stringify(await findingsOf(incident('r23')))).not.toMatch(/deadlock/i);
});

test.each([
  ['r32', 'reference: step_size', 'reference: --step_size'],
  ['r38', 'entrypointNumCpus: 100', 'entrypointNumCpus: 8'],
])('%s is not called healthy when the spec does not show why its work has not begun', async (id, wrong, right) => {
  const input = readFileSync(join(INCIDENTS, id, 'objects.yaml'), 'utf8').replace(wrong, right);
  const { findings } = await mljobJson(['doctor', '-f', '-', '--now', incident(id).now], { input });
  expect(findings).toMatchObject([{ rule: 'pods-not-ready', severity: 'warning', outlook: 'unknown' }]);
});
