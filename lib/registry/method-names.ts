/** Gives each method of each class a circuit name of its own, though two classes may share a name. */
export class MethodNames {
  readonly #given = new WeakMap<object, Map<PropertyKey, string>>();
  readonly #uses = new Map<string, number>();

  /** `label` for the first method to ask for it, `label#2` for the second, and so on. */
  of(owner: object, key: PropertyKey, label: string): string {
    const given = this.#given.get(owner) ?? new Map<PropertyKey, string>();
    let name = given.get(key);
    if (name === undefined) {
      const uses = (this.#uses.get(label) ?? 0) + 1;
      name = uses === 1 ? label : `${label}#${uses}`;
      this.#uses.set(label, uses);
      this.#given.set(owner, given.set(key, name));
    }
    return name;
  }
}
