// Schedules and templates, on what the real CronJob controller and Argo made of ours.
import { container, ownerReference, recording } from '../../scripts/harness/fixtures.ts';
import { mljob, mljobJson } from '../support/in-process.ts';
import { scheduledSpark } from '../support/kind-samples.ts';

const RECORDED_AT = '2026-12-31T13:16:57Z';
const [CRON, ARGO] = ['cronjob-k8s-1.34', 'makers-argo-workflows-v4.1.2'];
const MEMORY = 'spec/template/spec/containers/0/resources/limits/memory';

const run = (items, command, ...args) =>
  mljobJson([command, '-f', '-', ...(args.includes('--now') ? [] : ['--now', RECORDED_AT]), ...args], {
    input: JSON.stringify({ kind: 'List', items }),
  });
const named = (objects, kind, name) => objects.find((one) => one.kind === kind && one.metadata.name.startsWith(name));
const idOf = ({ kind, name }) => `${kind}/${name.replace(/-\d+$/, '')}`;
const briefly = ({ findings }) => findings.map(({ rule, object, path }) => [rule, idOf(object), path]);

test.each([[[]], [['cronjob/retrain']], [['job/retrain-29978715']], [['jobs']]])(
  'a limit that kills every run is one finding, on the CronJob, when doctor is given %j',
  async (words) => {
    const { findings } = await run(recording(CRON), 'doctor', ...words);
    expect(findings).toMatchObject([
      {
        object: { kind: 'CronJob', name: 'retrain' },
        path: `/spec/jobTemplate/${MEMORY}`,
        commands: expect.arrayContaining([expect.stringMatching(/ fix cronjob\/retrain .*jobTemplate.*"2Gi"/)]),
      },
    ]);
    expect(findings[0].affected).toHaveLength(words[0]?.startsWith('job/') ? 1 : 2);
  },
);

test('once the maker has another value, the fault is that of the old runs', async () => {
  const objects = recording(CRON);
  const [main] = named(objects, 'CronJob', 'retrain').spec.jobTemplate.spec.template.spec.containers;
  main.resources.limits.memory = '2Gi';
  const onRun = ['replica-failed', 'Job/retrain', `/${MEMORY}`];
  expect(briefly(await run(objects, 'doctor'))).toEqual([onRun, onRun]);
});

describe('a fault that names no field', () => {
  function withRunsThat(...states) {
    const objects = recording(CRON).filter(({ metadata }) => metadata.name.startsWith('retrain'));
    objects
      .filter(({ kind }) => kind === 'Pod')
      .forEach(({ status }, index) => (status.containerStatuses[0].state = states[index]));
    return objects;
  }
  const noCommand = {
    terminated: { reason: 'StartError', exitCode: 128, message: 'exec: "pyton": executable file not found in $PATH' },
  };
  const exit = { terminated: { reason: 'Error', exitCode: 1 } };
  const [onMaker, onRun] = ['CronJob/retrain', 'Job/retrain'].map((object) => ['replica-failed', object, null]);

  test.each([
    ["is the maker's if it is in every run", [noCommand, noCommand], [onMaker]],
    ["is a run's own if another ended otherwise", [noCommand, exit], [onRun, onRun]],
    ["is each run's own if the cause is not known", [exit, exit], [onRun, onRun]],
  ])('%s', async (_when, states, expected) => {
    expect(briefly(await run(withRunsThat(...states), 'doctor'))).toEqual(expected);
  });
});

test('a maker has a row when it is named or has a finding, and its runs keep theirs', async () => {
  const rows = async (...words) =>
    (await run(recording(CRON), 'list', ...words)).jobs.map(({ object, health }) => `${idOf(object)} ${health}`);
  const [good, bad] = ['Job/report healthy', 'Job/retrain error'];
  expect(await rows()).toEqual(['CronJob/retrain error', good, good, bad, bad]);
  expect(await rows('cronjobs')).toEqual(['CronJob/report healthy', 'CronJob/retrain error']);
  expect(await rows('cronjob/report')).toEqual(['CronJob/report healthy', good, good]);
});

test("a fault that passes through a CronWorkflow is the template's, and a missing template is named once", async () => {
  expect(briefly(await run(recording(ARGO), 'doctor')).sort()).toEqual([
    ['image-pull', 'WorkflowTemplate/retrain', '/spec/templates/0/container/image'],
    ['missing-reference', 'CronWorkflow/dangling', '/spec/workflowSpec/workflowTemplateRef/name'],
  ]);
});

test("a fault in a step's template is that of the ClusterWorkflowTemplate, and an inline one the CronWorkflow's", async () => {
  const objects = recording(ARGO).filter(({ metadata }) => /^(evaluate|shared)/.test(metadata.name));
  const waiting = { reason: 'ErrImagePull', message: 'example.com/trainer:1.0: not found' };
  const pathsWith = async (step) => {
    const copy = structuredClone(objects);
    const { status } = copy.find(({ kind, metadata }) => kind === 'Pod' && metadata.name.includes(step));
    Object.assign(status.containerStatuses.at(-1), { ready: false, state: { waiting } });
    status.phase = 'Pending';
    return briefly(await run(copy, 'doctor', '--only', 'image-pull'));
  };
  expect(await pathsWith('-evaluate-')).toEqual([
    ['image-pull', 'ClusterWorkflowTemplate/shared', '/spec/templates/0/container/image'],
  ]);
  expect(await pathsWith('-own-')).toEqual([
    ['image-pull', 'CronWorkflow/evaluate', '/spec/workflowSpec/templates/1/container/image'],
  ]);
});

test('an undecodable value in a maker and its run is one finding, which has the run fixed too', async () => {
  const [maker, made] = scheduledSpark();
  for (const spec of [maker.spec.template, made.spec]) spec.driver.env = [{ name: 'DEBUG', value: true }];
  const { findings } = await run([maker, made], 'doctor', '--only', 'undecodable');
  expect(findings).toMatchObject([
    {
      object: { kind: 'ScheduledSparkApplication' },
      path: '/spec/template/driver/env/0/value',
      impact: { scope: 'operator' },
      commands: [expect.stringContaining('scheduledsparkapplication/'), expect.stringContaining(made.metadata.name)],
    },
  ]);
});

const template = (fields = {}) => ({ spec: { restartPolicy: 'Never', containers: [container('main', fields)] } });
const cronJob = (spec, rest = {}) => ({
  ...{ apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'nightly', namespace: 'a' } },
  spec: { schedule: '0 2 * * *', jobTemplate: { spec: { template: template() } }, ...spec },
  ...rest,
});

test.each([
  [{ schedule: '0 0 2 * * *' }, 'invalid-job', '/spec/schedule'],
  [{ suspend: 'no' }, 'undecodable-value', '/spec/suspend'],
  [{ concurencyPolicy: 'Forbid' }, 'unknown-field', '/spec/concurencyPolicy'],
  [
    { jobTemplate: { spec: { template: { spec: { containers: [container('main')] } } } } },
    'invalid-job',
    '/spec/jobTemplate/spec/template/spec/restartPolicy',
  ],
  [
    { jobTemplate: { spec: { template: template({ resources: { requests: { 'nvidia.com/gpu': 1 } } }) } } },
    'invalid-template',
    '/spec/jobTemplate/spec/template/spec/containers/0/resources/requests/nvidia.com~1gpu',
  ],
])('a manifest with %j is found at fault', async (spec, rule, path) => {
  expect(briefly(await run([cronJob(spec)], 'doctor'))).toEqual([[rule, 'CronJob/nightly', path]]);
});

describe('a schedule', () => {
  const metadata = { name: 'nightly', namespace: 'a', uid: 'maker', creationTimestamp: '2026-01-01T00:00:00Z' };
  const stored = (spec, lastScheduleTime) => cronJob(spec, { metadata, status: { lastScheduleTime } });
  const verdict = async (objects, now) => {
    const [{ health }] = (await run(objects, 'list', 'cronjobs', '--now', now)).jobs;
    return health;
  };

  test.each([
    [{ timeZone: 'UTC' }, '2026-03-01T02:00:00Z', '2026-03-02T02:04:00Z', 'healthy'],
    [{ timeZone: 'UTC' }, '2026-03-01T02:00:00Z', '2026-03-02T02:06:00Z', 'warning'],
    [{ timeZone: 'Asia/Tokyo' }, '2026-03-01T17:00:00Z', '2026-03-02T16:00:00Z', 'healthy'],
    // The controller's own zone may be Tokyo's too.
    [{}, '2026-03-01T17:00:00Z', '2026-03-02T16:00:00Z', 'healthy'],
    [{}, '2026-03-01T17:00:00Z', '2026-03-02T18:00:00Z', 'warning'],
    [{ schedule: '0 2 * * MON-FRI', timeZone: 'UTC' }, '2026-03-06T02:00:00Z', '2026-03-08T12:00:00Z', 'healthy'],
    [{ schedule: '@daily' }, '2026-03-01T00:00:00Z', '2026-03-09T00:00:00Z', 'warning'],
    [{ schedule: '@every 1h' }, '2026-03-01T00:00:00Z', '2026-03-09T00:00:00Z', 'unknown'],
    [{ suspend: true }, '2026-03-01T02:00:00Z', '2026-03-09T00:00:00Z', 'healthy'],
  ])('%j that last ran at %s is at %s %s', async (spec, last, now, health) => {
    expect(await verdict([stored(spec, last)], now)).toBe(health);
  });

  test('is not called late because its dump is old', async () => {
    const input = JSON.stringify(stored({}, '2026-03-01T02:00:00Z'));
    const { stdout, status } = await mljob(['doctor', '-f', '-'], { input });
    expect([status, stdout]).toEqual([0, expect.not.stringContaining('missed-schedule')]);
  });

  test('that forbids overlap names the run that holds it back', async () => {
    const maker = stored({ concurrencyPolicy: 'Forbid' }, '2026-03-01T02:00:00Z');
    const own = { name: 'nightly-1', uid: 'run', ownerReferences: [ownerReference(maker)] };
    const job = { ...maker, kind: 'Job', metadata: { ...metadata, ...own }, spec: maker.spec.jobTemplate.spec };
    const { findings } = await run([maker, job], 'doctor', '--only', 'missed-schedule', '--now', RECORDED_AT);
    expect(findings).toMatchObject([{ severity: 'warning', message: expect.stringMatching(/Forbid.*a\/nightly-1/) }]);
  });
});
