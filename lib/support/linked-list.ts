/** A member of at most one `LinkedList`. It carries its own links, so it leaves in constant time. */
export class Link {
  previous: Link = this;
  next: Link = this;

  get isLinked(): boolean {
    return this.next !== this;
  }

  /** Leaves its list, if it is in one. */
  unlink(): void {
    this.previous.next = this.next;
    this.next.previous = this.previous;
    this.previous = this.next = this;
  }
}

/** A queue that members may leave at any point. A `Set` is slow to find its first after deletions. */
export class LinkedList<T extends Link> {
  readonly #ends = new Link();

  get first(): T | undefined {
    const { next } = this.#ends;
    return next === this.#ends ? undefined : (next as T);
  }

  /** The first member that passes `test`, which may unlink the member that it is given. */
  find(test: (member: T) => boolean): T | undefined {
    for (let link = this.#ends.next, next; link !== this.#ends; link = next) {
      next = link.next;
      if (test(link as T)) return link as T;
    }
    return undefined;
  }

  findLast(test: (member: T) => boolean): T | undefined {
    let link = this.#ends.previous;
    while (link !== this.#ends && !test(link as T)) link = link.previous;
    return link === this.#ends ? undefined : (link as T);
  }

  /** Moves `member` to the back, from wherever it is. */
  push(member: T): void {
    const ends = this.#ends;
    if (member.next === ends) return;
    member.unlink();
    member.previous = ends.previous;
    member.next = ends;
    ends.previous.next = member;
    ends.previous = member;
  }
}
