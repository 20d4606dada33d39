// Short commands over a slow link, on a cluster that serves every kind that the plugin knows.
import { KINDS as KNOWN_KINDS } from '../../src/kinds/registry.ts';
import { openCrd } from '../harness/crds.ts';
import { startSlowLink } from '../harness/slow-link.ts';
import { podsOf } from './controllers.ts';
import { faultOf, KINDS, manifestOf, pluralOf, SMALL_NAMESPACE, troubleOf } from './jobs.ts';
import { loadJobs, range } from './load.ts';
import { plugins, race } from './measure.ts';
import { ratioRow } from './table.ts';

const ROUND_TRIP_MS = 100;
const ROUNDS = 11;
const SIZES = [10, 100];

export const EVERY_KIND = KNOWN_KINDS.filter(({ isBuiltIn }) => !isBuiltIn).map(({ kind, group, plural, profiles }) => {
  const isLoaded = group === 'kubeflow.org' && KINDS.some((loaded) => loaded.kind === kind);
  const crd = openCrd(kind, [isLoaded ? 'v1' : profiles[0].version], { group });
  const scope = kind.startsWith('Cluster') ? 'Cluster' : 'Namespaced';
  const metadata = { ...crd.metadata, name: `${plural}.${group}` };
  return { ...crd, metadata, spec: { ...crd.spec, scope, names: { kind, plural } } };
});

/** Healthy, and of one kind, so that kubectl needs a single request. */
const NUMBERS = range(0, 1000).filter((index) => index % KINDS.length === 0 && !faultOf(index) && !troubleOf(index));

function inOneNamespace(index) {
  const manifest = manifestOf(index);
  return { ...manifest, metadata: { ...manifest.metadata, namespace: SMALL_NAMESPACE } };
}

export async function overSlowLink(bench, plane, kubelet) {
  const link = await startSlowLink(plane.server, ROUND_TRIP_MS);
  const env = {
    ...bench.env,
    KUBECONFIG: plane.kubeconfigFor({ cluster: { server: link.url }, namespace: SMALL_NAMESPACE }),
  };
  const [plural, name] = [pluralOf(KINDS[0]), `run-${NUMBERS[1]}`];
  const comparisons = [
    { work: 'list', args: ['list'], got: plural, limit: 1.3 },
    { work: 'doctor KIND/JOB', args: ['doctor', `${plural}/${name}`], got: `${plural}/${name}`, limit: 2 },
    { work: 'doctor JOB', args: ['doctor', name], got: `${plural}/${name}`, limit: 2 },
  ];
  const rows = [];
  try {
    for (const [step, size] of SIZES.entries()) {
      for (const index of NUMBERS.slice(SIZES[step - 1] ?? 0, size)) {
        await loadJobs(plane, kubelet, index, index + 1, { manifestOf: inOneNamespace, podsOf });
      }
      for (const { work, args, got, limit } of comparisons) {
        const contenders = { kubectl: { words: [bench.kubectl, 'get', got] }, ...plugins(bench, args) };
        const results = await race(contenders, ROUNDS, env);
        rows.push(
          ratioRow({
            work: `\`${work}\`, ${size} jobs, ${ROUND_TRIP_MS} ms away`,
            ...{ label: '`kubectl get`', baseline: results.kubectl, results },
            ...{ target: `compiled ${limit}×`, limits: { compiled: limit } },
          }),
        );
      }
    }
    return rows;
  } finally {
    await link.close();
  }
}
