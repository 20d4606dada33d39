// The kinds that make workflows.
import { itemsAt, type Path } from '../../base/json/path.ts';
import { at, type JsonObject, listAt, objectAt, stringAt } from '../../base/json/value.ts';
import { resourceType } from '../../decode/types.ts';
import { trueCondition } from '../../kube/conditions.ts';
import { nameOf, type ObjectRef } from '../../kube/metadata.ts';
import type { Complaint, JobKind } from '../kind.ts';
import type { Stamp } from '../making.ts';
import { requires } from '../shared/crd-rules.ts';
import { makerKind, scheduleProblems } from '../shared/makers.ts';
import { nameProblems } from '../shared/names.ts';
import { WORKFLOW_RENAMED, WORKFLOW_RULES, WORKFLOW_STRUCTS, WORKFLOW_TYPE } from './types.ts';
import { argoWorkflow, STORED_SPEC, STORED_TEMPLATES } from './workflow.ts';

const submitFrom =
  (word: string) =>
  ({ name, namespace }: ObjectRef): string[] => [
    ...['argo', 'submit', '--from', `${word}/${name}`],
    ...(namespace ? ['-n', namespace] : []),
  ];

/** A workflow keeps a copy of the template that it is based on, and of each one that a step refers to. */
function templateKind(kind: string, shortNames: string[], scope: 'namespaced' | 'cluster'): JobKind {
  const baseOf = (run: JsonObject): string | undefined =>
    !!at(run, 'spec', 'workflowTemplateRef', 'clusterScope') === (scope === 'cluster')
      ? stringAt(run, 'spec', 'workflowTemplateRef', 'name')
      : undefined;
  const copiesIn = (run: JsonObject): { key: string; library: string; template: string | undefined }[] =>
    Object.keys(objectAt(run, ...STORED_TEMPLATES)).flatMap((key) => {
      const [place, library, template] = key.split('/');
      return place === scope && library ? { key, library, template } : [];
    });
  const stamps = (maker: JsonObject, run: JsonObject): Stamp[] => [
    ...(baseOf(run) === nameOf(maker) ? [{ inRun: STORED_SPEC, inMaker: ['spec'] }] : []),
    ...copiesIn(run).flatMap(({ key, library, template }) =>
      itemsAt(maker, 'spec', 'templates')
        .filter(({ item }) => library === nameOf(maker) && item.name === template)
        .map(({ path }) => ({ inRun: [...STORED_TEMPLATES, key], inMaker: path })),
    ),
  ];
  return makerKind({
    ...{ kind, group: argoWorkflow.group, plural: `${kind.toLowerCase()}s`, shortNames },
    runs: argoWorkflow,
    spec: ['spec'],
    decoding: { type: WORKFLOW_TYPE },
    making: {
      stamps,
      namedBy: (run) => [baseOf(run) ?? [], copiesIn(run).map(({ library }) => library)].flat(),
      runCommand: submitFrom(kind.toLowerCase()),
    },
  });
}

export const workflowTemplate = templateKind('WorkflowTemplate', ['wftmpl'], 'namespaced');
export const clusterWorkflowTemplate = templateKind('ClusterWorkflowTemplate', ['clusterwftmpl', 'cwft'], 'cluster');

/** `schedule` is the form before v3.6. */
const schedulesOf = (maker: JsonObject): Path[] => [
  ['spec', 'schedule'],
  ...listAt(maker, 'spec', 'schedules').map((_, index) => ['spec', 'schedules', index]),
];

// https://github.com/argoproj/argo-workflows/blob/v4.1.2/workflow/cron/operator.go
const CONDITIONS: Omit<Complaint, 'said'>[] = [
  {
    reason: 'SpecError',
    summary: 'Argo rejects the spec, and starts no run.',
    remedy: 'Fix or create what the message names. Argo checks again when the CronWorkflow is edited or next due.',
    isBroken: true,
    outlook: 'change',
  },
  {
    reason: 'SubmissionError',
    summary: 'Argo could not create the last run.',
    remedy: 'Fix what the message names. Argo tries again when the CronWorkflow is next due.',
  },
];

export const cronWorkflow = makerKind({
  ...{ kind: 'CronWorkflow', group: argoWorkflow.group, plural: 'cronworkflows', shortNames: ['cwf', 'cronwf'] },
  runs: argoWorkflow,
  spec: ['spec', 'workflowSpec'],
  decoding: {
    type: resourceType(
      {
        ...WORKFLOW_STRUCTS,
        Cron: {
          'schedule timezone concurrencyPolicy when': 'string',
          schedules: '[]string',
          suspend: 'bool',
          startingDeadlineSeconds: 'int64',
          'successfulJobsHistoryLimit failedJobsHistoryLimit': 'int32',
          stopStrategy: 'Expression',
          workflowMetadata: 'ObjectMeta',
          workflowSpec: 'Spec',
        },
        Status: { phase: 'string', lastScheduledTime: 'time', '*': 'open' },
      },
      'Cron',
    ),
    crdRules: { ...WORKFLOW_RULES, Cron: requires('workflowSpec') },
    renamed: { ...WORKFLOW_RENAMED, 'Cron.schedule': { path: ['schedules'], convert: (one) => [one] } },
    validate: (maker) => [
      ...nameProblems(maker, [{ what: 'CronWorkflow', name: String, allowsDots: true, maxLength: 52 }]),
      ...scheduleProblems(maker, schedulesOf(maker)),
    ],
  },
  complaints: (maker) =>
    CONDITIONS.flatMap((complaint) => {
      const condition = trueCondition(maker, complaint.reason);
      return condition ? { ...complaint, said: stringAt(condition, 'message') } : [];
    }),
  making: {
    schedule: (maker) => ({
      expressions:
        at(maker, 'spec', 'when') || at(maker, 'status', 'phase') === 'Stopped'
          ? []
          : schedulesOf(maker).flatMap((path) => stringAt(maker, ...path) ?? []),
      timeZone: stringAt(maker, 'spec', 'timezone'),
      lastRunAt: stringAt(maker, 'status', 'lastScheduledTime'),
      forbidsOverlap: at(maker, 'spec', 'concurrencyPolicy') === 'Forbid',
    }),
    runCommand: submitFrom('cronwf'),
  },
});
