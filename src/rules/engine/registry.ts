import { UserError } from '../../base/errors.ts';
import { closestWord } from '../../base/text/closest.ts';
import { containerNotCreated } from '../container-not-created.ts';
import { creationRefused } from '../creation-refused.ts';
import { droppedSetting } from '../dropped-setting.ts';
import { duplicateKey } from '../duplicate-key.ts';
import { extraPods } from '../extra-pods.ts';
import { finishedJobReruns } from '../finished-job-reruns.ts';
import { heldByFinalizer } from '../held-by-finalizer.ts';
import { imagePull } from '../image-pull.ts';
import { invalidImage } from '../invalid-image.ts';
import { invalidJob } from '../invalid-job.ts';
import { invalidTemplate } from '../invalid-template.ts';
import { jobFailed } from '../job-failed.ts';
import { jobHung } from '../job-hung.ts';
import { jobRefused } from '../job-refused.ts';
import { jobRestarting } from '../job-restarting.ts';
import { markedInvalid } from '../marked-invalid.ts';
import { missedSchedule } from '../missed-schedule.ts';
import { missingReference } from '../missing-reference.ts';
import { noPods } from '../no-pods.ts';
import { nodeLost } from '../node-lost.ts';
import { operatorDown } from '../operator-down.ts';
import { operatorLog } from '../operator-log.ts';
import { outdatedCrd } from '../outdated-crd.ts';
import { outsideQueue } from '../outside-queue.ts';
import { overwrittenSetting } from '../overwritten-setting.ts';
import { ownerGone } from '../owner-gone.ts';
import { placeholder } from '../placeholder.ts';
import { platformLeftover } from '../platform-leftover.ts';
import { podsNotReady } from '../pods-not-ready.ts';
import { podsOutliveJob } from '../pods-outlive-job.ts';
import { quarantineHolds } from '../quarantine-holds.ts';
import { queued } from '../queued.ts';
import { replicaFailed } from '../replica-failed.ts';
import { replicaReplaced } from '../replica-replaced.ts';
import { replicaStuck } from '../replica-stuck.ts';
import { reportedUnhealthy } from '../reported-unhealthy.ts';
import { schemaViolation } from '../schema-violation.ts';
import { sharedMemory } from '../shared-memory.ts';
import { sidecarKeepsRunning } from '../sidecar-keeps-running.ts';
import { tooFewReplicas } from '../too-few-replicas.ts';
import { undecodableValue } from '../undecodable-value.ts';
import { unknownField } from '../unknown-field.ts';
import { unmountedVolume } from '../unmounted-volume.ts';
import { unschedulable } from '../unschedulable.ts';
import { untouchedJob } from '../untouched-job.ts';
import { waitingForLock } from '../waiting-for-lock.ts';
import { warningEvent } from '../warning-event.ts';
import { webhookDown } from '../webhook-down.ts';
import { webhookUnbacked } from '../webhook-unbacked.ts';
import type { Rule } from './rule.ts';

export const RULES: readonly Rule[] = [
  undecodableValue,
  schemaViolation,
  unknownField,
  markedInvalid,
  invalidJob,
  invalidTemplate,
  tooFewReplicas,
  invalidImage,
  duplicateKey,
  placeholder,
  missingReference,
  jobRefused,
  creationRefused,
  untouchedJob,
  droppedSetting,
  overwrittenSetting,
  webhookDown,
  webhookUnbacked,
  queued,
  waitingForLock,
  missedSchedule,
  noPods,
  podsNotReady,
  warningEvent,
  extraPods,
  heldByFinalizer,
  unschedulable,
  imagePull,
  containerNotCreated,
  nodeLost,
  replicaStuck,
  replicaReplaced,
  replicaFailed,
  sharedMemory,
  jobHung,
  reportedUnhealthy,
  jobRestarting,
  jobFailed,
  finishedJobReruns,
  sidecarKeepsRunning,
  unmountedVolume,
  operatorDown,
  operatorLog,
  outdatedCrd,
  ownerGone,
  platformLeftover,
  podsOutliveJob,
  quarantineHolds,
  outsideQueue,
];

export const QUICK_RULES = RULES.filter(({ isExpensive }) => !isExpensive);

/** A rule's id, or a category. */
export function rulesCalled(name: string): Rule[] {
  const rules = RULES.filter(({ id, category }) => name === id || name === category);
  if (rules.length > 0) return rules;
  const closest = closestWord(
    name,
    RULES.flatMap(({ id, category }) => [id, category]),
  );
  throw new UserError(`there is no rule or category named "${name}"`, [
    closest ? `Did you mean ${closest}?` : '`kubectl mljob explain` lists them.',
  ]);
}

/** Each list holds names, or names joined by commas. A category is the one that is printed on a finding. */
export function chooseRules(only: readonly string[] = [], skip: readonly string[] = []): Rule[] {
  const namesIn = (lists: readonly string[]): string[] => lists.flatMap((list) => list.split(','));
  const [wanted, unwanted] = [namesIn(only), namesIn(skip)];
  [...wanted, ...unwanted].forEach(rulesCalled);
  const chosen = RULES.flatMap((rule): Rule | [] => {
    const isChosen = (category = rule.category): boolean => {
      const isAmong = (names: string[]): boolean => names.includes(rule.id) || names.includes(category);
      return (wanted.length === 0 || isAmong(wanted)) && !isAmong(unwanted);
    };
    if (!isChosen() && !isChosen(rule.otherCategory)) return [];
    return { ...rule, check: (context) => rule.check(context).filter(({ category }) => isChosen(category)) };
  });
  if (chosen.length > 0) return chosen;
  throw new UserError('nothing was checked: --only and --skip leave no rule to run', [
    'Remove one of the flags. `kubectl mljob explain` lists the rules and their categories.',
  ]);
}
