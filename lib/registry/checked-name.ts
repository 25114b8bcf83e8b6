import { NAME, problemsWith, rejectProblems } from '../support/rules';

/** What a `name` function returned. A missing tenant must not become one circuit for all such calls. */
export function checkedName(name: unknown): string {
  if (!NAME[0](name)) rejectProblems(problemsWith('the result of name()', name, NAME));
  return name as string;
}
