import { RejectedError } from '../../base/errors.ts';
import { isPermanent, isTooLarge } from '../../cluster/errors.ts';
import { retryOnConflict } from '../../cluster/retry-on-conflict.ts';
import { describeRef } from '../../kube/metadata.ts';
import { identityToRecord } from '../../store/cluster-identity.ts';
import { entriesHere, newEntry, type ClusterEntry } from '../../store/history.ts';
import type { Step } from '../../store/stored-plan.ts';
import { ConflictError, type Plan, type Planner } from '../plan.ts';
import { quoteServer } from '../planning/basis.ts';
import { knowingKindOf, type Workspace } from '../workspace.ts';
import { isSamePlan } from './approval.ts';
import { dryRunPlan } from './dry-run.ts';
import { rejectedCreation, stopAt } from './failures.ts';
import { Run } from './run.ts';
import { describeStep } from './steps/labels.ts';
import { performStep } from './steps/steps.ts';
import { isBeingChanged, waitForTurn } from './turns.ts';

const MAX_REPLANS = 4;

export interface Result {
  entry: ClusterEntry;
  /** Steps that did less than their label says, where that loses nothing. */
  notes: string[];
  /** Those that break a promise of the preview. */
  surprises: string[];
  endedAt: number;
}

/** Plans again for as long as `use` finds that the object has changed. */
async function withCurrentPlan<Value>(
  planner: (isRetry: boolean) => Promise<Plan>,
  use: (plan: Plan) => Promise<Value>,
): Promise<Value> {
  let plan: Plan | undefined;
  const isConflict = (error: unknown): boolean => error instanceof ConflictError;
  try {
    return await retryOnConflict(async (isRetry) => use((plan = await planner(isRetry))), isConflict, MAX_REPLANS);
  } catch (error) {
    throw plan && isConflict(error) ? changed(plan, 'keeps changing') : error;
  }
}

/** A plan that the server has accepted as a dry-run, ready to be shown. */
export const prepare = (planner: Planner, workspace: Workspace): Promise<Plan> =>
  withCurrentPlan(planner, (plan) => dryRunPlan(plan, workspace).then(() => plan));

/** Runs an approved plan. If the job has changed it plans again, and goes on only if that gives the same plan. */
export function execute(
  approved: Plan,
  planner: Planner,
  workspace: Workspace,
  onStep?: (label: string) => void,
  { isJustPrepared = false } = {},
): Promise<Result> {
  return withCurrentPlan(
    (isRetry) => (isRetry ? planner() : Promise.resolve(approved)),
    async (plan) => {
      if (!isSamePlan(plan, approved)) throw changed(plan, 'has changed since the preview, and so has the plan');
      // Time has passed at the prompt, and the steps before the job's own write should not be wasted.
      if (!isJustPrepared || plan !== approved || !beginsWithOwnWrite(plan)) await dryRunPlan(plan, workspace);
      return runSteps(await begin(plan, knowingKindOf(plan, workspace)), onStep);
    },
  );
}

function beginsWithOwnWrite({ steps }: Plan): boolean {
  const first = steps.find((step) => step.do !== 'check-owners');
  return first?.do === 'patch' || first?.do === 'delete';
}

function changed({ object }: Plan, reason: string): RejectedError {
  return new RejectedError(`${describeRef(object)} ${reason}`, [
    'Nothing was changed. Run the command again to see the new plan.',
  ]);
}

async function begin(plan: Plan, workspace: Workspace): Promise<Run> {
  const earlier = plan.resumes === undefined ? undefined : entriesHere(workspace).find(({ id }) => id === plan.resumes);
  const start = earlier ?? { ...newEntry(), cluster: await identityToRecord(workspace, plan.object), stepsDone: 0 };
  // The executor notes what the server stored, and the approved plan must stay as it was shown.
  const run = new Run(workspace, {
    ...start,
    plan: { ...plan, changes: plan.changes.map((change) => ({ ...change })) },
  });
  run.save();
  if (!isBeingChanged(workspace, plan)) return run;
  if (earlier) workspace.history.save(earlier);
  else workspace.history.forget(run.entry);
  await waitForTurn(workspace, plan);
  throw new ConflictError();
}

async function runSteps(run: Run, onStep?: (label: string) => void): Promise<Result> {
  const { entry } = run;
  for (let step; (step = entry.plan.steps[entry.stepsDone]);) {
    onStep?.(describeStep(step, entry.plan));
    try {
      await performStep(step, run);
      entry.stepsDone++;
      if (entry.stepsDone < entry.plan.steps.length) run.save();
    } catch (error) {
      if (!fallBack(step, error, run)) throw await stopAt(step, error, run);
    }
  }
  run.end(true);
  if (entry.plan.rejection) throw rejectedCreation(run, entry.plan.rejection);
  const quote = (text: string): string => quoteServer(run.workspace, entry.plan, text);
  return { entry, notes: run.notes.map(quote), surprises: run.surprises.map(quote), endedAt: Date.now() };
}

/** The old job is gone and the server will not take the new one, so the rest of the run puts the old one back. */
function fallBack(step: Step, error: unknown, run: Run): boolean {
  const { entry, plan } = run;
  if (step.do !== 'create' || !step.fallback || !isPermanent(error)) return false;
  const steps = [...plan.steps.slice(0, entry.stepsDone), ...step.fallback];
  const rejection = { message: quoteServer(run.workspace, plan, error.message), isTooLarge: isTooLarge(error) };
  entry.plan = { ...plan, steps, changes: [], forecast: undefined, rejection };
  run.save();
  return true;
}
