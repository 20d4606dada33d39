import { groupBy } from '../base/collections.ts';
import { stringAt, type JsonObject } from '../base/json/value.ts';
import { kindOf, ownersOf, uidOf } from '../kube/metadata.ts';

const revisionOf = (object: JsonObject): number => Number(stringAt(object, 'metadata', 'resourceVersion')) || 0;

/** The objects that were read, one per uid, and who owns whom. */
export class OwnerGraph {
  readonly objects: JsonObject[];
  readonly #byUid = new Map<string, JsonObject>();
  readonly #byOwner = new Map<string, JsonObject[]>();
  readonly #byKind: Map<string, JsonObject[]>;

  constructor(objects: readonly JsonObject[]) {
    for (const object of objects) {
      const uid = uidOf(object);
      const earlier = uid === undefined ? undefined : this.#byUid.get(uid);
      if (uid !== undefined && (!earlier || revisionOf(object) > revisionOf(earlier))) this.#byUid.set(uid, object);
    }
    this.objects = objects.filter((object) => (this.get(uidOf(object)) ?? object) === object);
    this.#byKind = groupBy(this.objects, kindOf);
    for (const object of this.objects) {
      for (const { uid } of ownersOf(object)) {
        const siblings = this.#byOwner.get(uid);
        if (!siblings) this.#byOwner.set(uid, [object]);
        else if (siblings.at(-1) !== object) siblings.push(object);
      }
    }
  }

  get(uid: string | undefined): JsonObject | undefined {
    return uid === undefined ? undefined : this.#byUid.get(uid);
  }

  /** Those of these that were read. */
  getAll(refs: readonly { uid: string }[]): JsonObject[] {
    return refs.map(({ uid }) => this.get(uid)).filter((object) => object !== undefined);
  }

  ofKind(kind: string): readonly JsonObject[] {
    return this.#byKind.get(kind) ?? [];
  }

  childrenOf(owner: JsonObject): readonly JsonObject[] {
    const uid = uidOf(owner);
    return uid === undefined ? [] : (this.#byOwner.get(uid) ?? []);
  }

  /** Everything below `root`, each with the owners in between, nearest first. Cycles are cut. */
  descendantsOf(root: JsonObject): { object: JsonObject; via: JsonObject[] }[] {
    const seen = new Set([root]);
    const found = [{ object: root, via: [] as JsonObject[] }];
    for (const { object: owner, via } of found) {
      const chain = owner === root ? [] : [owner, ...via.slice(0, 8)];
      for (const object of this.childrenOf(owner)) {
        if (!seen.has(object)) found.push({ object, via: chain });
        seen.add(object);
      }
    }
    return found.slice(1);
  }
}
