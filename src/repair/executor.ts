import { ApiError } from '../cluster/errors.ts';
import { UserError } from '../errors.ts';
import { suggestCommand } from '../inventory/inventory.ts';
import { stringifyJson } from '../json/lossless.ts';
import { describeRef } from '../objects/metadata.ts';
import { newEntry, type ClusterEntry } from './history.ts';
import { describeStep, Outdated, Refusal, type Plan, type Planner, type Step } from './plan.ts';
import { secretNameFor } from './quarantine-store.ts';
import { rehearse } from './rehearse.ts';
import { Run } from './run.ts';
import { performStep } from './steps.ts';
import { entriesHere, type Workspace } from './workspace.ts';

const MOST_PLANS = 5;

export interface Result {
  entry: ClusterEntry;
  notes: string[];
}

/** A plan that the server has accepted as a dry-run, ready to be shown. */
export async function prepare(planner: Planner, workspace: Workspace): Promise<Plan> {
  for (let attempt = 1; ; attempt++) {
    const plan = await planner();
    try {
      await rehearse(plan, workspace);
      return plan;
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      if (attempt === MOST_PLANS) throw changed(plan, 'keeps changing');
    }
  }
}

/** Runs an approved plan. If the job has changed it plans again, and goes on only if that gives the same plan. */
export async function execute(
  approved: Plan,
  planner: Planner,
  workspace: Workspace,
  onStep?: (label: string) => void,
): Promise<Result> {
  let plan = approved;
  for (let attempt = 1; ; attempt++) {
    try {
      // Time has passed at the prompt, and the steps before the job's own write should not be made in vain.
      await rehearse(plan, workspace);
      return await runSteps(plan, workspace, onStep);
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      if (attempt === MOST_PLANS) throw changed(plan, 'keeps changing');
    }
    plan = await planner();
    if (essenceOf(plan) !== essenceOf(approved))
      throw changed(plan, 'has changed since the preview, and so has the plan');
  }
}

function changed({ object }: Plan, how: string): Refusal {
  return new Refusal(`${describeRef(object)} ${how}`, [
    'Nothing was changed. Run the command again to see the new plan.',
  ]);
}

/** What the user approved. A removal is of the job as it then was, so its spec counts too. */
function essenceOf({ object, steps, effects, warnings, outcome, before }: Plan): string {
  return stringifyJson([object, steps, effects, warnings, outcome === 'edited' ? null : before.spec]);
}

async function runSteps(plan: Plan, workspace: Workspace, onStep?: (label: string) => void): Promise<Result> {
  const { history, identity } = workspace;
  const earlier = plan.resumes === undefined ? undefined : entriesHere(workspace).find(({ id }) => id === plan.resumes);
  // The executor notes what the server stored, and the approved plan must stay as it was shown.
  const own = { ...plan, changes: plan.changes.map((change) => ({ ...change })) };
  const entry: ClusterEntry = { ...(earlier ?? { ...newEntry(), cluster: identity, stepsDone: 0 }), plan: own };
  const run = new Run(workspace, entry);
  history.save(entry);

  for (const step of plan.steps.slice(entry.stepsDone)) {
    onStep?.(describeStep(step, plan));
    try {
      await performStep(step, run);
      entry.stepsDone++;
      if (entry.stepsDone < plan.steps.length) history.save(entry);
    } catch (error) {
      throw await stopAt(step, error, run);
    }
  }
  entry.finished = true;
  history.save(entry);
  return { entry, notes: run.notes };
}

/** Says what state a failure leaves, having first taken back the preparations if the job itself was never written. */
async function stopAt(step: Step, error: unknown, run: Run): Promise<unknown> {
  const { plan, entry, workspace } = run;
  const surelyRefused =
    error instanceof Outdated || error instanceof Refusal || (error instanceof ApiError && error.status < 500);
  const untouched = surelyRefused && !run.committed && plan.outcome !== 'discarded' && (await takeBack(run));
  if (untouched) workspace.history.forget(entry);
  if (untouched && error instanceof Outdated) return error;
  if (!(error instanceof UserError) && !(error instanceof Outdated)) return error;

  const reason = error instanceof UserError ? error.message : 'the job keeps changing';
  const advice = untouched
    ? ['Nothing was changed.']
    : [
        `Nothing is lost: the job as it was is in ${workspace.history.pathOf(entry)}. To finish, run:`,
        suggestCommand(workspace, ...plan.command),
      ];
  const own = error instanceof Refusal ? error.advice : [];
  return new Refusal(
    `${plan.action} of ${describeRef(plan.object)} stopped at "${describeStep(step, plan)}": ${reason}`,
    [...own, ...advice],
  );
}

async function takeBack(run: Run): Promise<boolean> {
  const { plan, entry } = run;
  const reversals = plan.steps.slice(0, entry.stepsDone).flatMap((step): Step[] => {
    if (step.do === 'mark-children') return [{ do: 'unmark-children' }];
    return step.do === 'store-archive' ? [{ do: 'drop-archive', secret: secretNameFor(plan.object) }] : [];
  });
  try {
    // If someone else has deleted the job meanwhile, our copies may be the only ones.
    if (reversals.length > 0 && !(await run.writer.read())) return false;
    for (const step of reversals.reverse()) await performStep(step, run);
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}
