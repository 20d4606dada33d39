// A command that changes many objects. A failure for one does not stop the others.
import pLimit from 'p-limit';
import { EXIT } from '../../base/errors.ts';
import { printable } from '../../base/text/printable.ts';
import { execute, prepare, type Result } from '../../repair/executor/executor.ts';
import { verifyResult, WATCHING } from '../../repair/executor/result.ts';
import { NoOpError, type Plan, type Planner } from '../../repair/plan.ts';
import { reachOf } from '../../repair/reach.ts';
import type { Workspace } from '../../repair/workspace.ts';
import { reportFailure } from '../failure.ts';
import type { Terminal } from '../terminal.ts';
import { applyPlan, propose, reportResult, type ChangeInvocation, type Veto } from './changing.ts';

export interface Change {
  planner: Planner;
  veto?: Veto;
  /** Printed after it. */
  postscript?: string[];
}

/** What is said in place of a change. */
export interface Remark {
  lines: string[];
  status: number;
}

/** It may ask the user, but prints nothing else. */
export type Task = () => Promise<Change | Remark>;

export const changeBy =
  (planner: Planner, veto?: Veto): Task =>
  () =>
    Promise.resolve({ planner, veto });

/** This many may be half done when the command is killed. */
const MAX_RUNNING = 16;
/** The plans of a round share their reads of the namespace. Longer rounds would mean fewer reads, and older plans. */
const ROUNDS = { usual: 8, minSize: 100, maxSize: 500 };

/** Returns the worst exit status. */
export async function applyAll(
  tasks: readonly Task[],
  workspace: Workspace,
  invocation: ChangeInvocation,
): Promise<number> {
  const { flags, terminal } = invocation;
  const sections = new Sections(terminal);
  // Someone who is asked about each change should see each result first.
  const isUnattended = tasks.length > 1 && (flags.yes || flags['dry-run']);
  const rest = isUnattended ? await new Batch(workspace, invocation, sections).apply(tasks) : tasks;
  for (const task of rest) {
    await sections.add(async () => {
      const change = await task();
      if ('lines' in change) return remark(change, terminal);
      const status = await applyPlan(change.planner, workspace, invocation, change.veto);
      terminal.print(change.postscript ?? []);
      return status;
    });
  }
  return sections.worst;
}

function remark({ lines, status }: Remark, terminal: Terminal): number {
  terminal.print(lines);
  return status;
}

/** The parts of the output, with a blank line between them. */
class Sections {
  worst: number = EXIT.ok;
  #isFirst = true;

  constructor(private readonly terminal: Terminal) {}

  async add(print: () => Promise<number>): Promise<void> {
    if (!this.#isFirst) this.terminal.print(['']);
    this.#isFirst = false;
    this.worst = Math.max(this.worst, await print().catch((error: unknown) => this.#report(error)));
  }

  #report(error: unknown): number {
    if (!(error instanceof NoOpError)) return reportFailure(error, this.terminal);
    const lines = [error.message, ...error.advice.map((command) => `  ${command}`)].map(printable);
    return remark({ lines, status: EXIT.ok }, this.terminal);
  }
}

type Planned = Change & { plan: Plan };

/** Plans, runs and watches changes side by side. What it prints is in the order of the tasks, whichever ends first. */
class Batch {
  readonly #reached = new Set<string>();
  readonly #postponed: Task[] = [];
  readonly #results: Result[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly invocation: ChangeInvocation,
    private readonly sections: Sections,
  ) {}

  /** Gives the tasks that must be planned again, now that the others are done. */
  async apply(tasks: readonly Task[]): Promise<Task[]> {
    const size = Math.min(Math.max(Math.ceil(tasks.length / ROUNDS.usual), ROUNDS.minSize), ROUNDS.maxSize);
    for (let start = 0; start < tasks.length; start += size) {
      await this.#run(await this.#preview(tasks.slice(start, start + size)));
    }
    await this.#verify();
    return this.#postponed;
  }

  async #preview(tasks: readonly Task[]): Promise<Planned[]> {
    const { workspace, invocation } = this;
    const { terminal } = invocation;
    const inTurn = pLimit(1);
    const changes = tasks.map((task) => inTurn(task));
    await Promise.allSettled(changes);
    const outcomes = changes.map(async (pending) => {
      const change = await pending;
      return 'lines' in change ? change : { ...change, plan: await prepare(change.planner, workspace) };
    });
    await terminal.withProgress(() => 'Planning...', Promise.allSettled(outcomes));

    const approved: Planned[] = [];
    for (const outcome of outcomes) {
      const known = await outcome.catch(() => undefined);
      if (known && 'plan' in known && reachOf(known.plan).some((name) => this.#reached.has(name))) {
        this.#postponed.push(() => Promise.resolve(known));
        continue;
      }
      await this.sections.add(async () => {
        const change = await outcome;
        if ('lines' in change) return remark(change, terminal);
        const status = await propose(change.plan, workspace, invocation, change.veto);
        terminal.print(change.postscript ?? []);
        if (status !== undefined) return status;
        approved.push(change);
        for (const name of reachOf(change.plan)) this.#reached.add(name);
        return EXIT.ok;
      });
    }
    return approved;
  }

  async #run(changes: readonly Planned[]): Promise<void> {
    const limit = pLimit(MAX_RUNNING);
    const runs = changes.map(({ plan, planner }) =>
      limit(() => execute(plan, planner, this.workspace, undefined, { isJustPrepared: true })),
    );
    const status = (): string => `Making changes: ${limit.activeCount + limit.pendingCount} left in this round...`;
    for (const run of await this.invocation.terminal.withProgress(status, Promise.allSettled(runs))) {
      if (run.status === 'fulfilled') this.#results.push(run.value);
      else await this.sections.add(() => Promise.reject(run.reason as Error));
    }
  }

  /** All are watched from the same moment, so that they share their reads too. */
  async #verify(): Promise<void> {
    const { workspace } = this;
    const { terminal } = this.invocation;
    const endedAt = Date.now();
    const watched = this.#results.map((result) => ({ result, seen: verifyResult(workspace, { ...result, endedAt }) }));
    await terminal.withProgress(() => `${WATCHING}...`, Promise.allSettled(watched.map(({ seen }) => seen)));
    for (const { result, seen } of watched) {
      await this.sections.add(async () => reportResult(result, await seen, workspace, terminal));
    }
  }
}
