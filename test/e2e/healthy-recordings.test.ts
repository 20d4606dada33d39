// The recordings of current controllers, replayed on a real server under their operators' CRDs.
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { installCrd, removeCrd } from '../../scripts/harness/crds.ts';
import { hasUpstreamCrds, recording, recordingPath } from '../../scripts/harness/fixtures.ts';
import { replay } from '../../scripts/harness/replay.ts';
import { mljobJson } from '../../scripts/harness/run.ts';
import { faultsIn, HEALTHY } from '../support/expected.ts';
import { bestCrdOf, MPI_OPERATOR_CRDS, OPEN_CRDS, OTHER_CRDS } from '../support/kind-crds.ts';

let plane;
beforeAll(
  async () =>
    (plane = await startControlPlane({
      crds: [...OTHER_CRDS, ...OPEN_CRDS.filter(({ kind }) => kind === 'WorkflowTemplate')].map(bestCrdOf),
    })),
);
afterAll(() => plane?.stop());

if (!hasUpstreamCrds) test.skip("the CRDs are the operators' own, not open ones", () => {});

async function expectHealthy({ name, jobs, faults, replayedFaults = faults }) {
  const objects = recording(name);
  await replay(plane.api, objects);
  const { namespace } = objects.find(({ kind }) => kind === 'Pod').metadata;
  const run = (...args) => mljobJson([...args, '-n', namespace], { kubeconfig: plane.kubeconfig });

  const { jobs: rows } = await run('list');
  expect([rows.length, rows.reduce((total, { pods }) => total + pods.existing, 0)]).toEqual([
    jobs,
    objects.filter(({ kind }) => kind === 'Pod').length,
  ]);
  for (const manifest of [[], ['--manifest', recordingPath(name, 'manifests.json')]]) {
    const [{ differences }, { findings }] = await Promise.all([
      run('diff-pods', ...manifest),
      run('doctor', ...manifest),
    ]);
    expect(faultsIn(differences, objects)).toEqual(replayedFaults);
    const serious = findings.filter(
      ({ severity, rule, fault }) => severity === 'error' || fault || rule === 'schema-violation',
    );
    expect(faultsIn(serious, objects)).toEqual(replayedFaults);
  }
}

const [mpiOperator] = HEALTHY.filter(({ name }) => name.includes('mpi-operator'));

test.each(HEALTHY.filter((entry) => entry !== mpiOperator))('$name has no fault but the planted ones', expectHealthy);

test("nor has mpi-operator's, once its CRD has taken the place of training-operator's", async () => {
  const crd = bestCrdOf(MPI_OPERATOR_CRDS[0]);
  await removeCrd(plane.api, crd);
  await installCrd(plane.api, crd);
  await expectHealthy(mpiOperator);
});
