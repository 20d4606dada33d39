import { EXIT, RejectedError } from '../../base/errors.ts';
import { deepEqual } from '../../base/json/value.ts';
import { printable } from '../../base/text/printable.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import type { Query } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { describeRef } from '../../kube/metadata.ts';
import { skippedLines } from '../../output/skipped.ts';
import { fixAction, needsStatusReset } from '../../repair/actions/fix.ts';
import type { Plan } from '../../repair/plan.ts';
import {
  fixableFindings,
  resolveEdits,
  settingFlags,
  withCredentialsHidden,
  type SetArgument,
} from '../../repair/planning/edits.ts';
import type { Workspace } from '../../repair/workspace.ts';
import type { Finding } from '../../rules/engine/rule.ts';
import { usageError } from '../argv.ts';
import { askChoices, choiceLines } from '../prompt.ts';
import type { ChangeInvocation } from './changing.ts';
import { applyAll, changeBy, type Change, type Remark, type Task } from './many-changes.ts';
import { Targets } from './targets.ts';

export interface FixInvocation extends ChangeInvocation<{ all?: boolean; recreate?: boolean; force?: boolean }> {
  settings: readonly SetArgument[];
}

export async function fixJobs(invocation: FixInvocation, workspace: Workspace, query: Query): Promise<number> {
  const targets = new Targets(invocation, workspace, query);
  if (invocation.flags.all && query.selection.targets.length === 0) return fixAll(invocation, workspace, targets);
  const named = targets.named('fix');
  if (invocation.settings.length > 0 && named.length > 1) throw usageError('fix', '--set applies to one job at a time');
  const tasks: Task[] = [];
  for (const target of named) {
    const rest = await targets.interrupted(target, fixAction);
    if (rest) {
      tasks.push(changeBy(() => Promise.resolve(rest)));
    } else {
      const job = await targets.job(target);
      tasks.push(async () => fixJob(job, await fixableFindings(job, await targets.scan()), invocation, workspace));
    }
  }
  return applyAll(tasks, workspace, invocation);
}

async function fixAll(invocation: FixInvocation, workspace: Workspace, targets: Targets): Promise<number> {
  if (invocation.settings.length > 0 || invocation.flags.recreate)
    throw usageError('fix', '--set and --recreate need a job to be named, not --all');
  const { terminal } = invocation;
  const context = await targets.scan();
  const tasks: Task[] = [];
  for (const job of context.inventory.selected) {
    const findings = await fixableFindings(job, context, 'spec');
    const unnamed = (plan: Plan): RejectedError | undefined =>
      plan.disruption === undefined
        ? undefined
        : new RejectedError(`skipped ${describeRef(job.ref)}: ${plan.disruption}`, [
            'To fix this job anyway, run:',
            suggestCommand(workspace, ...plan.command),
          ]);
    if (findings.some(({ fix }) => fix) || needsStatusReset(job))
      tasks.push(() => fixJob(job, findings, invocation, workspace, unnamed));
  }
  if (tasks.length === 0) terminal.print(['Nothing to fix.']);
  const status = await applyAll(tasks, workspace, invocation);
  terminal.notice(skippedLines(context.inventory.skipped, terminal.noticeStyle));
  return context.inventory.source.incomplete ? EXIT.couldNotRun : status;
}

async function fixJob(
  job: Job,
  findings: readonly Finding[],
  invocation: FixInvocation,
  workspace: Workspace,
  veto?: (plan: Plan) => RejectedError | undefined,
): Promise<Change | Remark> {
  const { flags, terminal } = invocation;
  const name = printable(describeRef(job.ref));
  let { settings } = invocation;
  if (terminal.interactive && !flags.yes) {
    const { open, optional } = resolveEdits(job, findings, settings);
    if (open.length + optional.length > 0) terminal.notice([terminal.noticeStyle.bold(name)]);
    settings = [...settings, ...(await askChoices(job, open, optional, terminal))];
  }
  settings = withCredentialsHidden(job, findings, settings, terminal.style);

  const { desired, open, optional } = resolveEdits(job, findings, settings);
  const command = ['fix', ...jobArguments(job.ref), ...(flags.recreate ? ['--recreate'] : [])];
  const hasWork = !deepEqual(desired, job.raw) || needsStatusReset(job);
  if (open.length > 0 || (!hasWork && optional.length > 0)) {
    const choices = choiceLines(
      [...open, ...optional],
      open,
      [...command, ...settingFlags(settings)],
      workspace,
      terminal.style,
    );
    const heading = `${terminal.style.bold(name)} needs a choice, so nothing was changed. Run one of these:`;
    return { lines: [heading, ...choices], status: EXIT.problems };
  }
  if (!hasWork) {
    const lines = [`${name} has nothing to fix. \`kubectl mljob doctor\` looks for other problems.`];
    return { lines, status: EXIT.ok };
  }
  const options = { settings, recreate: flags.recreate, force: flags.force };
  const postscript =
    optional.length > 0
      ? ['Left for you to decide:', ...choiceLines(optional, [], command, workspace, terminal.style)]
      : [];
  return { planner: () => fixAction.plan(workspace, job.ref, options), veto, postscript };
}
