// The field types that the kinds declare, held against the CRDs that the operators ship.
import { hasUpstreamCrds, upstreamCrd } from '../../scripts/harness/fixtures.ts';
import { resourceType } from '../../src/decode/types.ts';
import { KindRegistry, KINDS } from '../../src/kinds/registry.ts';
import { POD_RULES } from '../../src/kinds/shared/crd-rules.ts';
import { disagreements, schemasByName } from '../support/crd-types.ts';
import { CURRENT_CRDS, OPEN_CRDS } from '../support/kind-crds.ts';

// It has been both a string and a struct.
const KUBEFLOW = ['ReplicaStatus.labelSelector: any, not struct'];
// Retired fields, which older releases of the same API version read.
const retired = (...fields) => fields.map((field) => `${field}: not in the CRD`);
const RUNTIME = retired('Torch.elasticPolicy', 'Torch.numProcPerNode');

const EXCEPTIONS = {
  ...Object.fromEntries(
    ['TFJob', 'PyTorchJob', 'MPIJob', 'XGBoostJob', 'PaddleJob', 'JAXJob'].map((kind) => [kind, KUBEFLOW]),
  ),
  // MXJob left before managedBy came, and shares the other kinds' RunPolicy.
  MXJob: [...KUBEFLOW, 'RunPolicy.managedBy: not in the CRD'],
  TrainingRuntime: RUNTIME,
  ClusterTrainingRuntime: RUNTIME,
  RayCluster: retired('HeadGroup.replicas'),
  RayJob: retired('HeadGroup.replicas', 'Spec.runtimeEnv'),
  Workflow: [
    ...retired('Spec.podPriority', 'Template.priority', 'Synchronization.mutex', 'Synchronization.semaphore'),
    // Argo's AnyString takes numbers and booleans, and its Amount takes quoted numbers.
    ...['default', 'description', 'enum', 'value'].map((field) => `Parameter.${field}: any, not string`),
    'ValueFrom.default: any, not string',
    'Histogram.buckets: any, not float',
  ],
};

/** These lack the newer fields, and must agree on the rest. */
const OLDER = [
  ['kuberay-v0.1.0/ray.io_rayclusters.yaml.gz', 'v1alpha1'],
  ['kuberay-v1.7.0/ray.io_rayclusters.yaml.gz', 'v1alpha1'],
  ['kuberay-v1.7.0/ray.io_rayjobs.yaml.gz', 'v1alpha1'],
  ['notebooks-v1.11.0/kubeflow.org_notebooks.yaml.gz', 'v1beta1'],
  ['notebooks-v1.11.0/kubeflow.org_notebooks.yaml.gz', 'v1alpha1'],
  ['training-operator-v1.3.0/kubeflow.org_pytorchjobs.yaml.gz', 'v1'],
  ['training-operator-v1.3.0/kubeflow.org_tfjobs.yaml.gz', 'v1'],
  ['volcano-v1.3.0/batch.volcano.sh_jobs.yaml.gz', 'v1alpha1'],
];

/** Katib's CRDs have no schema, and the types of Kubernetes' own kinds are the server's. */
const UNCHECKED = [
  'Experiment',
  'Trial',
  'Job.batch',
  'CronJob.batch',
  ...OPEN_CRDS.map(({ kind, group }) => `${kind}.${group}`),
];
const isUnchecked = ({ kind, group }) => UNCHECKED.includes(kind) || UNCHECKED.includes(`${kind}.${group}`);

function compare(file, version = undefined) {
  const { group, names, versions } = upstreamCrd(file).spec;
  const { profiles } = new KindRegistry().find({ group, kind: names.kind });
  const profile = profiles.find((candidate) =>
    version ? candidate.version === version : versions.some(({ name }) => name === candidate.version),
  );
  const { schema } = versions.find(({ name }) => name === profile.version);
  return { kind: names.kind, ...disagreements(profile.decoding.type, schema.openAPIV3Schema) };
}

const CHECKED = CURRENT_CRDS.filter(
  (entry) => !isUnchecked(entry) && new KindRegistry().find({ group: entry.group, kind: entry.kind }),
);

test('every kind has a CRD to be held against, or a reason not to', () => {
  const missing = KINDS.filter(
    (kind) => !CHECKED.some((entry) => new KindRegistry().find({ group: entry.group, kind: entry.kind }) === kind),
  );
  expect(missing.filter((kind) => !isUnchecked(kind)).map(({ kind }) => kind)).toEqual([]);
});

test('a wrong type, a missing field and an invented one are all noticed', () => {
  const type = resourceType({ Spec: { replicas: 'int64', invented: 'bool', names: '[]string' }, Status: {} });
  const properties = {
    replicas: { type: 'integer', format: 'int32' },
    names: { type: 'array', items: { type: 'boolean' } },
    queue: { type: 'string' },
  };
  expect(disagreements(type, { type: 'object', properties: { spec: { type: 'object', properties } } }).found).toEqual([
    'Spec.invented: not in the CRD',
    'Spec.names: string, not bool',
    'Spec.queue: not declared',
    'Spec.replicas: int64, not int32',
  ]);
});

(hasUpstreamCrds ? describe : describe.skip)("against the operators' own CRDs", () => {
  test.each(CHECKED)('$file has just the declared fields and types', ({ file }) => {
    const { kind, found, compared } = compare(file);
    expect(found).toEqual((EXCEPTIONS[kind] ?? []).toSorted());
    expect(compared).toBeGreaterThan(500);
  });

  test.each(CHECKED)('$file has every rule that manifests are held to', ({ file, group, kind, version }) => {
    const { decoding } = new KindRegistry().find({ group, kind }).profiles.find((one) => one.version === version);
    const { schema } = upstreamCrd(file).spec.versions.find(({ name }) => name === version);
    const schemas = schemasByName(decoding.type, schema.openAPIV3Schema);
    expect(Object.keys(decoding.crdRules).filter((name) => !schemas.has(name))).toEqual([]);
    for (const [name, { required = [], ...rest }] of Object.entries({ ...POD_RULES, ...decoding.crdRules })) {
      for (const node of schemas.get(name) ?? []) {
        expect({ name, required: [], ...node }).toMatchObject({
          name,
          ...rest,
          required: expect.arrayContaining(required),
        });
      }
    }
  });

  test.each(OLDER)('%s has no other field or type in %s', (file, version) => {
    const { found, compared } = compare(file, version);
    expect(found.filter((entry) => !entry.endsWith('not in the CRD'))).toEqual([]);
    expect(compared).toBeGreaterThan(500);
  });
});
