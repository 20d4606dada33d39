import { openCrd } from '../../scripts/harness/crds.ts';
import { hasUpstreamCrds, upstreamCrd } from '../../scripts/harness/fixtures.ts';
import { resourceId } from '../../src/kube/resources.ts';

function shipped(release, apiVersion, kinds) {
  const [group, version] = apiVersion.split('/');
  return kinds.map((kind) => {
    const plural = `${kind.toLowerCase()}s`;
    const file = release.startsWith('katib') ? `${kind.toLowerCase()}.yaml` : `${group}_${plural}.yaml.gz`;
    return { kind, group, version, id: resourceId({ plural, group }), file: `${release}/${file}` };
  });
}

const TRAINING = ['TFJob', 'PyTorchJob', 'XGBoostJob', 'PaddleJob', 'JAXJob', 'MPIJob'];

/** The newest upstream CRD of each kind. MPIJob has two, of one name, and a cluster can hold only one of them. */
export const CURRENT_CRDS = [
  ...shipped('training-operator-v1.9.4', 'kubeflow.org/v1', TRAINING),
  ...shipped('training-operator-v1.8.1', 'kubeflow.org/v1', ['MXJob']),
  ...shipped('mpi-operator-v0.8.0', 'kubeflow.org/v2beta1', ['MPIJob']),
  ...shipped('trainer-v2.3.0', 'trainer.kubeflow.org/v1alpha1', [
    'TrainJob',
    'TrainingRuntime',
    'ClusterTrainingRuntime',
  ]),
  ...shipped('jobset-v0.12.0', 'jobset.x-k8s.io/v1alpha2', ['JobSet']),
  ...shipped('kuberay-v1.7.0', 'ray.io/v1', ['RayJob', 'RayCluster']),
  ...shipped('volcano-v1.15.1', 'batch.volcano.sh/v1alpha1', ['Job']),
  ...shipped('spark-operator-v2.5.2', 'sparkoperator.k8s.io/v1beta2', ['SparkApplication']),
  ...shipped('notebooks-v1.11.0', 'kubeflow.org/v1', ['Notebook']),
  ...shipped('argo-workflows-v4.1.2/full', 'argoproj.io/v1alpha1', ['Workflow']),
  ...shipped('katib-v0.19.0', 'kubeflow.org/v1beta1', ['Experiment', 'Trial']),
  ...shipped('lws-v0.10.0', 'leaderworkerset.x-k8s.io/v1', ['LeaderWorkerSet']),
];

const open = (apiVersion, ...kinds) => shipped('', apiVersion, kinds).map((entry) => ({ ...entry, file: undefined }));

/** Kinds whose own CRD is not at hand. */
export const OPEN_CRDS = [
  ...open('kubeless.io/v1beta1', 'Function'),
  ...open('ray.io/v1', 'RayService'),
  ...open('workload.codeflare.dev/v1beta2', 'AppWrapper'),
  ...open('spark.apache.org/v1', 'SparkApplication'),
  ...open('sparkoperator.k8s.io/v1beta2', 'ScheduledSparkApplication'),
  ...open('argoproj.io/v1alpha1', 'CronWorkflow', 'WorkflowTemplate', 'ClusterWorkflowTemplate'),
  ...open('example.com/v1', 'ServingGroup'),
];

/** No module describes it. */
export const UNDESCRIBED = 'servinggroups.example.com';

const isMpiOperator = ({ file }) => file.startsWith('mpi-operator');
export const MPI_OPERATOR_CRDS = CURRENT_CRDS.filter(isMpiOperator);
export const OTHER_CRDS = CURRENT_CRDS.filter((entry) => !isMpiOperator(entry));

export function openCrdOf({ kind, group, version }) {
  const crd = openCrd(kind, [version], { group, status: !['Workflow', 'Function'].includes(kind) });
  const scope = kind.startsWith('Cluster') ? 'Cluster' : 'Namespaced';

  return { ...crd, spec: { ...crd.spec, scope } };
}

/** The operator's own CRD where it is at hand, and else an open one. */
export const bestCrdOf = (entry) => (hasUpstreamCrds && entry.file ? upstreamCrd(entry.file) : openCrdOf(entry));
