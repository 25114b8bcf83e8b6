const { stdout } = process;

const MARGIN = 14;
const MARKS = { ok: '●', failed: '×', refused: '·' };

const line = (label, text) => `  ${label.padEnd(MARGIN)}${text}`;

/** A row for each process and a column for each call, drawn again as it grows if the terminal allows. */
export class Chart {
  #groups;
  #axis = '';
  #columns = [];
  #height = 0;
  #isLive;

  constructor(groups, seconds, callsASecond) {
    this.#groups = groups;
    for (let at = 0; at < seconds; at += 5) this.#axis += `${at}s`.padEnd(5 * callsASecond);
    this.#isLive = stdout.isTTY && stdout.columns > line('', this.#axis).length;
    console.log(`\n  ${callsASecond} calls a second from each process, for ${seconds} s\n`);
  }

  /** Adds a column: whether the origin was down, and how each member's call ended. */
  add(isDown, results) {
    this.#columns.push({ isDown, results });
    if (this.#isLive) this.#draw();
  }

  end() {
    if (!this.#isLive) this.#draw();
  }

  #draw() {
    const lines = [
      line('', this.#axis),
      line('origin', this.#columns.map(({ isDown }) => (isDown ? '━' : '─')).join('')),
      ...Object.entries(this.#groups).flatMap(([title, members]) => this.#group(title, members)),
      '',
      line('', `${MARKS.ok} served   ${MARKS.failed} failed   ${MARKS.refused} refused   ━ down`),
      '',
    ];
    stdout.moveCursor?.(0, -this.#height);
    console.log(lines.join('\n'));
    this.#height = lines.length;
  }

  #group(title, members) {
    const rows = members.map((member) => this.#columns.map(({ results }) => results.get(member)));
    const failed = rows.flat().filter((result) => result === 'failed').length;
    return [
      '',
      line(title, `${failed} calls sent to the failing origin`),
      ...rows.map((row, i) => line(`  process ${i + 1}`, row.map((it) => MARKS[it]).join(''))),
    ];
  }
}
