// The Helm charts and kustomizations that files belong to.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { listAt, stringAt } from '../base/json/value.ts';
import { parseYaml } from '../base/yaml/documents.ts';
import type { FileObject, InputFile } from './input-file.ts';

const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const PATCH_LISTS = ['patches', 'patchesStrategicMerge', 'patchesJson6902'];

/** Nearest first, and as relative as `path` is. */
function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

export const chartOf = (path: string): string | undefined =>
  foldersAbove(path).find((folder) => existsSync(join(folder, 'Chart.yaml')));

/** Marks the files that a kustomization beside or above any of them lists as patches, and the objects that they patch. */
export function markPatches(files: readonly InputFile[]): void {
  const folders = [...new Set(files.flatMap(({ name }) => foldersAbove(name)))];
  const owners = new Map(folders.flatMap((folder) => patchesIn(folder).map((patch) => [patch, folder])));
  if (owners.size === 0) return;
  for (const { name, place } of files) place.patchOf = owners.get(resolve(name));
  const idOf = ({ value }: FileObject): string => [stringAt(value, 'kind'), stringAt(value, 'metadata', 'name')].join();
  const patched = new Set(
    files.flatMap(({ place, objects }) => (place.patchOf === undefined ? [] : objects.map(idOf))),
  );
  for (const object of files.flatMap(({ objects }) => objects)) object.isPatched = patched.has(idOf(object));
}

/** https://kubectl.docs.kubernetes.io/references/kustomize/kustomization/patches/ */
function patchesIn(folder: string): string[] {
  const path = KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((one) => existsSync(one));
  try {
    const kustomization = path === undefined ? null : parseYaml(readFileSync(path, 'utf8'));
    return PATCH_LISTS.flatMap((key) => listAt(kustomization, key))
      .flatMap((patch) => stringAt(patch) ?? stringAt(patch, 'path') ?? [])
      .map((patch) => resolve(folder, patch));
  } catch {
    // kustomize could not use it either.
    return [];
  }
}
