// What current controllers made of healthy jobs.
import { recording, recordingPath } from '../../scripts/harness/fixtures.ts';
import { mljobJson } from '../../scripts/harness/run.ts';
import { faultsIn, HEALTHY } from '../support/expected.ts';

describe.each(HEALTHY)('$name', ({ name, jobs, faults }) => {
  const objects = recording(name);
  const run = (command, ...rest) => mljobJson([command, '-f', recordingPath(name), ...rest]);

  test.each([
    ['alone', []],
    ['with its manifests', ['--manifest', recordingPath(name, 'manifests.json')]],
  ])('%s, has no fault but the planted env vars', async (_how, manifest) => {
    const [diff, { findings }] = await Promise.all([run('diff-pods', ...manifest), run('doctor', ...manifest)]);
    expect(faultsIn(diff.differences, objects)).toEqual(faults);
    expect(diff.skipped.filter(({ reason }) => /no role|no such job/.test(reason))).toEqual([]);
    const serious = findings.filter(({ severity, fault }) => severity === 'error' || fault);
    expect(faultsIn(serious, objects)).toEqual(faults);
  });

  test('has each job and each pod counted once', async () => {
    const { jobs: rows } = await run('list');
    expect(rows).toHaveLength(jobs);
    expect(rows.reduce((total, { pods }) => total + pods.existing, 0)).toBe(
      objects.filter(({ kind }) => kind === 'Pod').length,
    );
    expect(rows.filter(({ pods }) => pods.desired === null)).toEqual([]);
  });

  test('would show a changed image in any pod', async () => {
    const tampered = structuredClone(objects);
    const pods = tampered.filter(({ kind }) => kind === 'Pod');
    for (const { spec } of pods) for (const container of spec.containers) container.image = 'example.com/other';
    const input = JSON.stringify({ kind: 'List', items: tampered });
    const { differences } = await mljobJson(['diff-pods', '-f', '-'], { input });
    const seen = new Set(differences.filter(({ path }) => path.endsWith('/image')).flatMap((entry) => entry.pods));
    // KubeRay builds a submitter that has no template itself.
    const isUnwritten = ({ metadata }) => /^(plain|selected)-\w+$/.test(metadata.name) && name.includes('kuberay');
    expect(
      pods.filter((pod) => !seen.has(pod.metadata.name) && !isUnwritten(pod)).map(({ metadata }) => metadata.name),
    ).toEqual([]);
  });
});
