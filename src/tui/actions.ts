// What the action keys do: gather the user's choices, then show and run the same plans as the commands.
import type { Environment } from '../cluster/kubeconfig.ts';
import { UserError } from '../errors.ts';
import { suggestCommand } from '../inventory/inventory.ts';
import { changesBetween } from '../json/changes.ts';
import { deepEqual, type JsonObject } from '../json/value.ts';
import { describeRef } from '../objects/metadata.ts';
import { paragraph } from '../output/layout.ts';
import { planLines, planTitle } from '../output/plan-text.ts';
import { describeAftermath } from '../repair/aftermath.ts';
import { ChoiceNeeded, mendableFindings, resolveEdits, type Setting } from '../repair/edits.ts';
import { execute, prepare } from '../repair/executor.ts';
import { undoesOf, undoneBy, type ClusterEntry } from '../repair/history.ts';
import { planAdopt } from '../repair/plan-adopt.ts';
import { planDelete } from '../repair/plan-delete.ts';
import { needsReviving, planFix } from '../repair/plan-edit.ts';
import { planLeftoverDelete } from '../repair/plan-leftover.ts';
import { editProblems, planManualEdit } from '../repair/plan-manual-edit.ts';
import { planAfterQuarantine, planQuarantine } from '../repair/plan-quarantine.ts';
import { planRestore } from '../repair/plan-restore.ts';
import { planUndo } from '../repair/plan-undo.ts';
import { Refusal, type Plan, type Planner } from '../repair/plan.ts';
import { findInterrupted } from '../repair/resume.ts';
import { entriesHere, readSubject, type Workspace } from '../repair/workspace.ts';
import { ownerGone } from '../rules/owner-gone.ts';
import { capitalise, count } from '../text/phrases.ts';
import { printable } from '../text/printable.ts';
import { Cancelled, pickSettings } from './choices.ts';
import type { Content, Dialogs } from './dialogs.ts';
import { Draft } from './editor.ts';
import type { Item } from './items.ts';
import { withoutManagedFields } from './tabs.ts';

/** What the user has decided so far. A refusal can add to it. */
interface Decisions {
  settings: Setting[];
  recreate?: boolean;
  force?: boolean;
}

type Attempt = (decisions: Decisions) => Promise<Plan>;

export interface Surroundings {
  workspace: Workspace;
  dialogs: Dialogs;
  env: Environment;
  /** Gives the terminal to another program meanwhile. */
  suspend: (task: () => void) => void;
  onChanged: (entry: ClusterEntry) => void;
}

const OFFERS = { recreate: 'Replace the job instead, and keep its pods', force: 'Go on, and let it run again' };

export const failureContent =
  (error: UserError): Content =>
  (style) =>
    [`${capitalise(error.message)}.`, ...error.advice].flatMap((text) => [...paragraph(text, '  ', style), '']);

export class Actions {
  readonly #opened = new Date().toISOString();

  constructor(private readonly around: Surroundings) {}

  async fix(items: readonly Item[]): Promise<void> {
    const { workspace, dialogs } = this.around;
    const attempts: Attempt[] = [];
    for (const { ref } of items) {
      const { job, context } = await dialogs.wait(`Fix ${describeRef(ref)}`, () => readSubject(workspace, ref));
      const findings = await dialogs.wait(`Fix ${describeRef(ref)}`, () => mendableFindings(job, context));
      const { open, optional } = resolveEdits(job, findings, []);
      const settings = await pickSettings(dialogs, job, open, optional);
      if (deepEqual(resolveEdits(job, findings, settings).desired, job.raw) && !needsReviving(job)) continue;
      attempts.push((decisions) =>
        planFix(workspace, ref, { ...decisions, settings: [...settings, ...decisions.settings] }),
      );
    }
    if (attempts.length === 0)
      throw new UserError('there is no value here that fix can mend', ['Press e to edit the job yourself.']);
    await this.#carryOut('Fix', attempts);
  }

  quarantine(items: readonly Item[]): Promise<void> {
    return this.#carryOut(
      'Quarantine',
      items.map(
        ({ ref }) =>
          () =>
            planQuarantine(this.around.workspace, ref, {}),
      ),
    );
  }

  delete(items: readonly Item[]): Promise<void> {
    const { workspace } = this.around;
    const attempts = items.flatMap(({ ref, job, findings = job?.findings ?? [] }): Attempt[] => {
      const leftovers = findings.filter(({ object }) => object === ref).flatMap((finding) => finding.leftovers ?? []);
      if (leftovers.length > 0) return leftovers.map((leftover) => () => planLeftoverDelete(workspace, leftover, {}));
      if (job) return [() => planDelete(workspace, ref, {})];
      throw new UserError(`${describeRef(ref)} is neither a job nor a leftover`, ['Its finding says what to do.']);
    });
    return this.#carryOut('Delete', attempts, true);
  }

  async adopt(items: readonly Item[]): Promise<void> {
    const { workspace, dialogs } = this.around;
    const body: Content = (style) => paragraph('Deleting the new owner will then delete what it adopts.', '  ', style);
    const problemWith = (text: string): string | undefined =>
      /^[^/\s]+\/[^/\s]+$/.test(text) ? undefined : 'write KIND/NAME';
    const wording = {
      label: 'Owner',
      hint: 'KIND/NAME, in the same namespace',
      approval: 'it is looked up before anything changes',
    };
    const owner = await dialogs.type('Adopt', body, problemWith, wording);
    if (owner === undefined) throw new Cancelled();
    const refs = items.flatMap(({ ref, findings }) => [
      ref,
      ...(findings?.find(({ rule }) => rule === ownerGone.id)?.affected ?? []),
    ]);
    await this.#carryOut(
      'Adopt',
      refs.map((ref) => () => planAdopt(workspace, ref, owner)),
    );
  }

  restore(items: readonly Item[]): Promise<void> {
    const attempts = items.flatMap(({ quarantine }): Attempt[] =>
      quarantine ? [(decisions) => planRestore(this.around.workspace, quarantine, { ...decisions, fix: true })] : [],
    );
    return this.#carryOut('Restore', attempts);
  }

  discard(items: readonly Item[]): Promise<void> {
    const attempts = items.flatMap(({ quarantine }): Attempt[] =>
      quarantine
        ? [() => planAfterQuarantine(this.around.workspace, quarantine, { discard: true, stopPods: true })]
        : [],
    );
    return this.#carryOut('Discard', attempts, true);
  }

  /** Without an entry, the latest change in this cluster and namespace. */
  undo(chosen: ClusterEntry | undefined, namespace: string | undefined): Promise<void> {
    const { workspace } = this.around;
    const entries = entriesHere(workspace);
    // A blocker in another namespace can be mended from this screen too.
    const isHere = ({ plan, time }: ClusterEntry): boolean =>
      (namespace ?? plan.object.namespace) === plan.object.namespace || time >= this.#opened;
    const entry =
      chosen ??
      entries.find(
        (candidate) => isHere(candidate) && undoesOf(candidate) === undefined && !undoneBy(candidate, entries),
      );
    if (!entry || undoneBy(entry, entries))
      throw new UserError(entry ? 'that change has already been undone' : 'there is no change to undo');
    const attempt: Attempt = async ({ force }) =>
      (await findInterrupted(workspace, ({ undoes }) => undoes === entry.id)) ?? planUndo(workspace, entry, force);
    return this.#carryOut('Undo', [attempt]);
  }

  async edit({ ref }: Item): Promise<void> {
    const { workspace, dialogs, env, suspend } = this.around;
    const title = `Edit ${describeRef(ref)}`;
    const { job } = await dialogs.wait(title, () => readSubject(workspace, ref));
    const original = withoutManagedFields(job.raw);
    const draft = new Draft(original);
    let edited: JsonObject | string | undefined;
    try {
      for (;;) {
        suspend(() => draft.open(env));
        edited = await draft.read();
        if (edited === undefined || deepEqual(edited, original)) throw new Cancelled();
        const problems = typeof edited === 'string' ? [edited] : editProblems(job, original, edited);
        if (problems.length === 0) break;
        const body: Content = (style) => problems.flatMap((problem) => paragraph(problem, '  ', style));
        if ((await dialogs.pick(`${title}: not applied yet`, body, ['Edit it again', 'Cancel'])) !== 0)
          throw new Cancelled();
      }
      const changes = changesBetween(original, edited);
      await this.#carryOut('Edit', [({ recreate }) => planManualEdit(workspace, job, changes, !!recreate)]);
    } catch (error) {
      if (error instanceof UserError && edited !== undefined && !deepEqual(edited, original)) {
        throw new UserError(error.message.replace(/\.$/, ''), [...error.advice, `Your edit is kept in ${draft.path}.`]);
      }
      draft.discard();
      throw error;
    }
    draft.discard();
  }

  async #carryOut(verb: string, attempts: readonly Attempt[], isDestructive = false): Promise<void> {
    const { workspace, dialogs } = this.around;
    const approved: { plan: Plan; planner: Planner }[] = [];
    for (const attempt of attempts) approved.push(await this.#plan(verb, attempt));
    const [first] = approved;
    if (!first) return;

    const isBulk = approved.length > 1;
    const title = isBulk
      ? `${verb} ${count(approved.length, approved.some(({ plan }) => plan.plain) ? 'object' : 'job')}`
      : planTitle(first.plan);
    const body: Content = (style) =>
      approved
        .flatMap(({ plan }) => [
          ...(isBulk ? [style.bold(planTitle(plan))] : []),
          ...planLines(plan, style),
          `  ${style.dim('Same as:')} ${printable(suggestCommand(workspace, ...plan.command))}`,
          '',
        ])
        .slice(0, -1);
    const word = isBulk
      ? `${verb.toLowerCase()} ${approved.length}`
      : isDestructive
        ? first.plan.object.name
        : undefined;
    if (!(await dialogs.confirm(title, body, word))) throw new Cancelled();

    const reports: Content[] = [];
    let failures = 0;
    await dialogs.wait(title, async (progress) => {
      for (const { plan, planner } of approved) {
        reports.push(
          await this.#execute(plan, planner, progress).catch((error: unknown) => {
            if (!(error instanceof UserError)) throw error;
            failures++;
            return failureContent(error);
          }),
        );
      }
    });
    await dialogs.show(
      `${failures === 0 ? 'Done' : failures === approved.length ? 'Failed' : 'Partly done'}: ${title}`,
      (style) => reports.flatMap((report) => report(style)),
    );
  }

  async #execute(plan: Plan, planner: Planner, progress: (text: string) => void): Promise<Content> {
    const { workspace, onChanged } = this.around;
    const { entry, notes } = await execute(plan, planner, workspace, progress);
    onChanged(entry);
    const facts = [...notes, ...(await describeAftermath(workspace, entry))];
    return (style) => [...facts.flatMap((fact) => paragraph(fact, '  ', style)), ''];
  }

  /** Plans, asking for whatever decision the planner turns out to need. */
  async #plan(
    verb: string,
    attempt: Attempt,
    decisions: Decisions = { settings: [] },
  ): Promise<{ plan: Plan; planner: Planner }> {
    const { workspace, dialogs } = this.around;
    const planner: Planner = () => attempt(decisions);
    try {
      return { planner, plan: await dialogs.wait(verb, () => prepare(planner, workspace)) };
    } catch (error) {
      if (error instanceof ChoiceNeeded) {
        const settings = [...decisions.settings, ...(await pickSettings(dialogs, error.job, error.findings, []))];
        return this.#plan(verb, attempt, { ...decisions, settings });
      }
      if (!(error instanceof Refusal) || !error.overcomeBy || decisions[error.overcomeBy]) throw error;
      const body = failureContent(new UserError(error.message));
      if ((await dialogs.pick(verb, body, ['Cancel', OFFERS[error.overcomeBy]])) !== 1) throw new Cancelled();
      return this.#plan(verb, attempt, { ...decisions, [error.overcomeBy]: true });
    }
  }
}
