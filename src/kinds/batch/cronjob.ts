import { at, stringAt } from '../../base/json/value.ts';
import { resourceType } from '../../decode/types.ts';
import { makerKind, scheduleProblems } from '../shared/makers.ts';
import { nameProblems } from '../shared/names.ts';
import { batchJob } from './job.ts';

/** The controller adds eleven characters for each Job's name. */
const MAX_NAME_LENGTH = 52;

export const cronJob = makerKind({
  kind: 'CronJob',
  group: 'batch',
  plural: 'cronjobs',
  shortNames: ['cj'],
  isBuiltIn: true,
  runs: batchJob,
  spec: ['spec', 'jobTemplate', 'spec'],
  operator: 'the CronJob controller',
  decoding: {
    type: resourceType({
      Spec: {
        'schedule timeZone concurrencyPolicy': 'string',
        startingDeadlineSeconds: 'int64',
        'successfulJobsHistoryLimit failedJobsHistoryLimit': 'int32',
        suspend: 'bool',
        jobTemplate: 'JobTemplateSpec',
      },
      Status: { active: 'any', 'lastScheduleTime lastSuccessfulTime': 'time' },
    }),
    validate: (maker) => [
      ...nameProblems(maker, [{ what: 'CronJob', name: String, allowsDots: true, maxLength: MAX_NAME_LENGTH }]),
      ...scheduleProblems(maker, [['spec', 'schedule']]),
    ],
  },
  making: {
    stamps: () => ['spec', 'metadata'].map((key) => ({ inRun: [key], inMaker: ['spec', 'jobTemplate', key] })),
    schedule: (maker) => ({
      expressions: [stringAt(maker, 'spec', 'schedule') ?? []].flat(),
      timeZone: stringAt(maker, 'spec', 'timeZone'),
      lastRunAt: stringAt(maker, 'status', 'lastScheduleTime'),
      forbidsOverlap: at(maker, 'spec', 'concurrencyPolicy') === 'Forbid',
    }),
    runCommand: ({ name, namespace }) => [
      ...['kubectl', 'create', 'job', `${name}-manual`, `--from=cronjob/${name}`],
      ...(namespace ? ['-n', namespace] : []),
    ],
  },
});
