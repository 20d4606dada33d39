// https://github.com/kubeflow/spark-operator/blob/v2.5.2/internal/controller/scheduledsparkapplication/controller.go
import { at, stringAt } from '../../base/json/value.ts';
import { resourceType } from '../../decode/types.ts';
import { requires } from '../shared/crd-rules.ts';
import { makerKind, scheduleProblems } from '../shared/makers.ts';
import { sparkApplication } from './application.ts';
import { SPARK_RULES, SPARK_STRUCTS } from './types.ts';

export const scheduledSparkApplication = makerKind({
  kind: 'ScheduledSparkApplication',
  group: sparkApplication.group,
  plural: 'scheduledsparkapplications',
  shortNames: ['scheduledsparkapp'],
  runs: sparkApplication,
  spec: ['spec', 'template'],
  decoding: {
    type: resourceType(
      {
        ...SPARK_STRUCTS,
        Scheduled: {
          'schedule timeZone concurrencyPolicy': 'string',
          suspend: 'bool',
          'successfulRunHistoryLimit failedRunHistoryLimit': 'int32',
          template: 'Spec',
        },
        Status: {
          'lastRun nextRun': 'time',
          'lastRunName scheduleState reason': 'string',
          'pastSuccessfulRunNames pastFailedRunNames': '[]string',
        },
      },
      'Scheduled',
    ),
    crdRules: { ...SPARK_RULES, Scheduled: requires('schedule template') },
    validate: (maker) => scheduleProblems(maker, [['spec', 'schedule']]),
  },
  complaints: (maker) =>
    at(maker, 'status', 'scheduleState') === 'FailedValidation'
      ? [
          {
            reason: 'FailedValidation',
            summary: 'spark-operator rejects the schedule, and starts no run.',
            said: stringAt(maker, 'status', 'reason'),
            remedy: 'Fix spec.schedule or spec.timeZone. If the state stays, create the object again.',
            isBroken: true,
            outlook: 'change',
          },
        ]
      : [],
  making: {
    schedule: (maker) => ({
      expressions: [stringAt(maker, 'spec', 'schedule') ?? []].flat(),
      timeZone: stringAt(maker, 'spec', 'timeZone'),
      lastRunAt: stringAt(maker, 'status', 'lastRun'),
      forbidsOverlap: at(maker, 'spec', 'concurrencyPolicy') === 'Forbid',
    }),
  },
});
