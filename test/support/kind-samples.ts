// One running job of every kind, with all that it owns.
import { caseObjects, container, ownerReference, recording } from '../../scripts/harness/fixtures.ts';

/** A recorded job and its descendants. It is cut loose from any owner of its own. */
export function family(name, kind, jobName) {
  const objects = recording(name);
  const job = objects.find((object) => object.kind === kind && object.metadata.name.startsWith(jobName));
  delete job.metadata.ownerReferences;
  const members = [job];
  for (const { metadata } of members)
    members.push(...objects.filter((object) => object.metadata.ownerReferences?.[0].uid === metadata.uid));
  return members;
}

/** No recording has one, and it differs from an XGBoostJob only by its names. */
function mxJob() {
  const text = JSON.stringify(family('healthy-training-operator-v1.9.4', 'XGBoostJob', 'xgboost'));
  const names = {
    XGBoostJob: 'MXJob',
    xgbReplicaSpecs: 'mxReplicaSpecs',
    xgboost: 'mxnet',
    Master: 'Scheduler',
    master: 'scheduler',
  };
  const objects = JSON.parse(text.replace(new RegExp(Object.keys(names).join('|'), 'g'), (word) => names[word]));
  objects[0].spec.jobMode = 'MXTrain';
  return objects;
}

/** Model-written after the operator's source. Without the webhook, the driver has no owner and no flat settings. */
export function sparkFamily({ webhook = true } = {}) {
  const [job, driver] = caseObjects('spark-tolerations-dropped');
  const env = [{ name: 'EPOCHS', value: '10' }];
  const { tolerations } = job.spec.driver;
  Object.assign(job.spec.driver, { env });
  Object.assign(job.spec.executor, { env, tolerations });
  const executor = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...driver.metadata,
      name: 'nightly-join-exec-1',
      uid: 'executor',
      labels: { ...driver.metadata.labels, 'spark-role': 'executor' },
      ownerReferences: [ownerReference(driver)],
    },
    spec: { restartPolicy: 'Never', containers: [container('spark-kubernetes-executor', { image: job.spec.image })] },
  };
  delete driver.spec.nodeName;
  if (!webhook) delete driver.metadata.ownerReferences;
  for (const { spec } of webhook ? [driver, executor] : []) {
    spec.tolerations = tolerations;
    spec.containers[0].env = env;
  }
  return structuredClone([job, driver, executor]);
}

/** Model-written after the operator's source, with one run. */
export function scheduledSpark() {
  const [job, ...pods] = sparkFamily();
  const metadata = { name: 'nightly', namespace: job.metadata.namespace, uid: 'schedule' };
  const spec = { schedule: '0 2 * * *', template: structuredClone(job.spec) };
  const maker = { apiVersion: job.apiVersion, kind: 'ScheduledSparkApplication', metadata, spec };
  job.metadata.ownerReferences = [ownerReference(maker)];
  return [maker, job, ...pods];
}

/** Model-written after the operator's source. */
export function apacheSpark() {
  const env = [{ name: 'EPOCHS', value: '10' }];
  const sparkConf = {
    'spark.kubernetes.container.image': 'example.com/spark:{{SPARK_VERSION}}',
    'spark.executor.instances': '1',
    'spark.executor.resource.gpu.amount': '2',
  };
  const executorSpec = { podTemplateSpec: { spec: { containers: [{ name: 'main', env }] } } };
  const job = {
    ...{ apiVersion: 'spark.apache.org/v1', kind: 'SparkApplication' },
    metadata: { name: 'pi', namespace: 'data', uid: 'pi' },
    spec: { runtimeVersions: { sparkVersion: '4.0.0' }, sparkConf, executorSpec },
    status: { currentState: { currentStateSummary: 'RunningHealthy' } },
  };
  const pod = (role, owner, name, fields) => ({
    ...{ apiVersion: 'v1', kind: 'Pod' },
    metadata: {
      ...{ name: `pi-0-${role}`, namespace: 'data', uid: role, ownerReferences: [ownerReference(owner)] },
      labels: { 'spark.operator/spark-app-name': 'pi', 'spark-role': role },
    },
    spec: { restartPolicy: 'Never', containers: [{ name, image: 'example.com/spark:4.0.0', ...fields }] },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  });
  const driver = pod('driver', job, 'spark-kubernetes-driver');
  return structuredClone([job, driver, pod('executor', driver, 'main', { env })]);
}

/** A LeaderWorkerSet under other names, so that no module describes it. */
export const undescribedFamily = () =>
  JSON.parse(
    JSON.stringify(family('healthy-lws-v0.10.0', 'LeaderWorkerSet', 'rich'))
      .replaceAll('"LeaderWorkerSet"', '"ServingGroup"')
      .replaceAll('leaderworkerset.x-k8s.io/v1', 'example.com/v1'),
  );

/** Without the finalizer with which its operator deletes the pods, or the nodes that would keep them terminating. */
const unheld = (name, kind, jobName) => () => {
  const objects = family(name, kind, jobName);
  for (const { metadata, spec } of objects) {
    delete metadata.finalizers;
    delete spec.nodeName;
  }
  return objects;
};
const alone = (sample) => () => sample().slice(0, 1);
const argoMaker = (kind, name) => alone(() => family('makers-argo-workflows-v4.1.2', kind, name));

const recorded = (release, jobs) =>
  Object.entries(jobs).map(
    ([kind, name]) =>
      () =>
        family(`healthy-${release}`, kind, name),
  );

/** Functions, as tests change what they give. The job comes first. */
export const SAMPLES = [
  ...recorded('training-operator-v1.9.4', {
    ...{ TFJob: 'tf', PyTorchJob: 'elastic', XGBoostJob: 'xgboost' },
    ...{ PaddleJob: 'paddle', JAXJob: 'jax', MPIJob: 'mpi' },
  }),
  mxJob,
  ...recorded('trainer-v2.3.0', { TrainJob: 'rich', TrainingRuntime: '', ClusterTrainingRuntime: '' }),
  ...recorded('jobset-v0.12.0', { JobSet: 'rich' }),
  ...recorded('kuberay-v1.7.0', { RayJob: 'submitted', RayCluster: 'rich' }),
  ...recorded('volcano-v1.15.1', { Job: 'rich' }),
  sparkFamily,
  ...recorded('notebooks-v1.11.0', { Notebook: 'rich' }),
  ...recorded('argo-workflows-v4.1.2', { Workflow: 'rich' }),
  ...recorded('katib-v0.19.0', { Experiment: 'rich', Trial: 'rich', Job: 'rich' }),
  () => family('kubeless-v1.0.2', 'Function', ''),
  ...recorded('lws-v0.10.0', { LeaderWorkerSet: 'rich' }),
  unheld('rayservice-kuberay-v1.7.0', 'RayService', 'chat'),
  unheld('appwrapper-v1.2', 'AppWrapper', 'wrapped'),
  apacheSpark,
  undescribedFamily,
  alone(scheduledSpark),
  alone(() => family('cronjob-k8s-1.34', 'CronJob', 'report')),
  argoMaker('CronWorkflow', 'evaluate'),
  argoMaker('WorkflowTemplate', 'retrain'),
  argoMaker('ClusterWorkflowTemplate', 'shared'),
];

export const [MPI_OPERATOR_SAMPLE] = recorded('mpi-operator-v0.8.0', { MPIJob: 'intel' });
