import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { errorCode, reasonOf, RejectedError } from '../base/errors.ts';
import { parseObject, stringifyJson } from '../base/json/lossless.ts';
import { at, isList, isObject, listAt, stringAt, type JsonObject } from '../base/json/value.ts';
import type { Environment } from '../cluster/kubeconfig.ts';
import { writeAtomically } from '../files/write.ts';
import { unsupportedFormat } from './archive.ts';
import { isSameCluster, type ClusterIdentity } from './cluster-identity.ts';
import { HISTORY_VERSION, planDocument, planOfGuard, type StoredGuard, type StoredPlan } from './stored-plan.ts';

export const HISTORY_FORMAT = 'kubectl-mljob/history';

export interface Unreadable {
  what: string;
  reason: string;
}

interface Common {
  id: string;
  time: string;
  /** False from before the first write until after the last. */
  finished: boolean;
}

export interface ClusterEntry extends Common {
  cluster: ClusterIdentity;
  plan: StoredPlan;
  stepsDone: number;
  /** The uid of the job that the plan created. */
  createdUid?: string;
  /** The process that is running it, and when that last saved it. */
  worker?: { pid: number; time: string };
}

export interface FileEntry extends Common {
  /** The contents are base64. */
  file: { path: string; before: string; after: string; undoes?: string };
}

export type Entry = ClusterEntry | FileEntry;

export const isClusterEntry = (entry: Entry): entry is ClusterEntry => 'plan' in entry;
export const isFileEntry = (entry: Entry): entry is FileEntry => 'file' in entry;

export function undoesOf(entry: Entry): string | undefined {
  return (isClusterEntry(entry) ? entry.plan : entry.file).undoes;
}

export function newEntry(): Common {
  // The leading letter keeps an id from being read as a number.
  return { id: `c${randomBytes(4).toString('hex').slice(1)}`, time: new Date().toISOString(), finished: false };
}

/** The finished undo that reversed this entry, unless that was undone in turn. */
export function undoneBy(entry: Entry, entries: readonly Entry[]): Entry | undefined {
  const later = entries.filter((other) => other.time >= entry.time && other !== entry);
  return later.find((other) => undoesOf(other) === entry.id && other.finished && !undoneBy(other, later));
}

/** Every change made from this machine, one file each. A file's name holds nothing that came from a cluster. */
export class History {
  readonly directory: string;
  /** By file name. Such an entry is never begun again. */
  readonly #finished = new Set<string>();

  constructor(env: Environment) {
    const configured = env.XDG_STATE_HOME && isAbsolute(env.XDG_STATE_HOME) ? env.XDG_STATE_HOME : undefined;
    this.directory = join(configured ?? join(env.HOME || homedir(), '.local', 'state'), 'kubectl-mljob', 'history');
  }

  /** Writes the entry and reads it back. No copy, no change. */
  save(entry: Entry): void {
    const document = isClusterEntry(entry) ? { ...entry, plan: undefined, ...planDocument(entry.plan) } : entry;
    const text = `${stringifyJson({ ...document, format: HISTORY_FORMAT, version: HISTORY_VERSION })}\n`;
    try {
      mkdirSync(this.directory, { recursive: true, mode: 0o700 });
      writeAtomically(this.pathOf(entry), text, 0o600);
      if (readFileSync(this.pathOf(entry), 'utf8') !== text) throw new Error('it read back differently');
    } catch (error) {
      throw new RejectedError(`cannot save a copy in ${this.directory}: ${reasonOf(error)}`, [
        'Free some disk space, or set XDG_STATE_HOME to a directory that you can write to.',
      ]);
    }
  }

  /** For a change of which nothing was written. */
  forget(entry: Entry): void {
    rmSync(this.pathOf(entry), { force: true });
  }

  pathOf({ id }: Entry): string {
    return join(this.directory, `${id}.json`);
  }

  /** Newest first. A damaged file is reported and left alone. */
  read(): { entries: Entry[]; skipped: Unreadable[] } {
    return this.#read(() => true);
  }

  /** Newest first. Every change looks for these, and so must not read the whole history again. */
  readUnfinished(): Entry[] {
    const { entries } = this.#read((name) => !this.#finished.has(name));
    for (const { id, finished } of entries) if (finished) this.#finished.add(`${id}.json`);
    return entries.filter(({ finished }) => !finished);
  }

  #read(isWanted: (name: string) => boolean): { entries: Entry[]; skipped: Unreadable[] } {
    const entries: Entry[] = [];
    const skipped: Unreadable[] = [];
    const attempt = (what: string, task: () => void): void => {
      try {
        task();
      } catch (error) {
        if (errorCode(error) !== 'ENOENT') skipped.push({ what, reason: reasonOf(error) });
      }
    };
    attempt(this.directory, () => {
      for (const name of readdirSync(this.directory).filter((file) => isWanted(file) && /^\w+\.json$/.test(file))) {
        const path = join(this.directory, name);
        attempt(path, () => entries.push(toEntry(parseObject(readFileSync(path, 'utf8')), name.slice(0, -5))));
      }
    });
    return { entries: entries.sort((first, second) => second.time.localeCompare(first.time)), skipped };
  }
}

function toEntry(document: JsonObject | undefined, id: string): Entry {
  const problem = unsupportedFormat(document, HISTORY_FORMAT, HISTORY_VERSION);
  if (problem) throw new Error(problem);
  const has = (test: (value: unknown) => boolean, section: string, keys: string): boolean =>
    keys.split(' ').every((key) => test(at(document, section, key)));
  const isString = (value: unknown): boolean => typeof value === 'string';
  const isClusterChange =
    has(isString, 'cluster', 'server context') &&
    has(isString, 'plan', 'action outcome') &&
    has(isObject, 'plan', 'object endpoint before') &&
    has(isList, 'plan', 'children childKinds changes steps effects warnings command');
  const isGuardChange =
    has(isString, 'cluster', 'server context') &&
    has(isString, 'guard', 'action') &&
    has(isObject, 'guard', 'guarded') &&
    has(isList, 'guard', 'writes command') &&
    listAt(document, 'guard', 'writes').every((write) => stringAt(write, 'kind') && stringAt(write, 'name'));
  const isOtherChange =
    at(document, 'guard') === undefined ? has(isString, 'file', 'path before after') : isGuardChange;
  if (!stringAt(document, 'time') || !(at(document, 'plan') ? isClusterChange : isOtherChange)) {
    throw new Error('it is incomplete');
  }
  const { guard, ...entry } = document as unknown as Entry & { guard?: StoredGuard };
  // Each write to a guard checks whether it has been made, and earlier releases did not count them.
  return { ...entry, id, ...(guard && !isClusterEntry(entry) && { plan: planOfGuard(guard), stepsDone: 0 }) };
}

/** A history, and the cluster whose changes are wanted from it. */
export interface ClusterHistory {
  history: History;
  identity: ClusterIdentity;
}

export function entriesHere({ history, identity }: ClusterHistory): ClusterEntry[] {
  const entries = history.read().entries.filter(isClusterEntry);
  return entries.filter(({ cluster }) => isSameCluster(cluster, identity));
}

export function unfinishedHere({ history, identity }: ClusterHistory): ClusterEntry[] {
  const entries = history.readUnfinished().filter(isClusterEntry);
  return entries.filter(({ cluster }) => isSameCluster(cluster, identity));
}
