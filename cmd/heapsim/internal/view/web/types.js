// What Go records (recording.go has the same types, with their reasons), and
// the frame that the views draw.

/**
 * @typedef {object} Recording
 * @property {string} title
 * @property {string} settings
 * @property {Source[]} [sources]
 * @property {number} first the first call that was recorded, from 1
 * @property {number} last
 * @property {Format} format
 * @property {Record<number, number>} [freed] the call that freed or moved each block, by its ID
 * @property {Timeline} timeline
 * @property {Finding[]} [findings]
 * @property {string} [omitted] says how many findings are not listed
 * @property {string} verdict
 * @property {string} statistics
 * @property {{call: number, texts: string[]}[]} [output]
 * @property {{line: number, text: string}} [fault]
 * @property {{first: number, packed: string}[]} batches
 *
 * @typedef {object} Format
 * @property {number} word bytes in one
 * @property {string} noun what the allocator calls a chunk
 * @property {string} listsTitle and its bins
 * @property {{name: string, label: string, look: string}[]} states a look is a class in base.css
 * @property {Record<"fd" | "left" | "right", number>} links their offsets in a chunk
 * @property {string[]} flags
 * @property {Record<string, {show: "tag" | "link" | "number" | "bytes" | "before", note: string, strip?: "head" | "guard"}>} roles
 * @property {Bin[]} bins
 * @property {{name: string, bins: number[]}[]} [bitmaps]
 *
 * @typedef {{name: string, index: number, sizes: string, head: number, shape: "ring" | "list" | "trie", bits?: number[]}} Bin
 * @typedef {{stride: number, live?: number[], footprint?: number[]}} Timeline
 * @typedef {{name: string, lines: string[], firstCalls: Record<number, number>}} Source
 * @typedef {{source?: number, line?: number}} Place a line of one of the sources
 * @typedef {Place & {kind: string, message: string, where?: string, call: number, addr?: number, more?: number, again?: number[]}} Finding
 * @typedef {{live: number, blocks: number, footprint: number}} Gauges
 *
 * @typedef {{start: Change[], gauges: Gauges, calls: Call[]}} Batch
 * @typedef {object} Call
 * @property {string} heading
 * @property {number} [source]
 * @property {number} [line]
 * @property {string} [site]
 * @property {boolean} [explained] whether the script had explain() on
 * @property {number} [subject] an address in the chunk that it is about
 * @property {Gauges} gauges
 * @property {Decision[]} decisions
 *
 * @typedef {object} Decision
 * @property {string} text
 * @property {boolean} [mistake]
 * @property {number[]} [about]
 * @property {number[]} [bins]
 * @property {number[]} [followed] the addresses of the trie links that it took
 * @property {Change[]} [changes]
 *
 * @typedef {[table: Table, key: number, value: any]} Change as playhead.js expands it; null deletes the key
 * @typedef {"region" | "chunk" | "bin" | "damage" | "word" | "wrote"} Table
 * @typedef {{size: number, kind: string}} Region
 * @typedef {[hex: string, size?: number, ...flags: boolean[]]} Word a head comes decoded
 * @typedef {{chunk: number, text: string}} Damage
 *
 * @typedef {object} Chunk
 * @property {number} size
 * @property {string} state
 * @property {number} [bin]
 * @property {string} [name]
 * @property {number} [id] of its block
 * @property {number} [born] the call that put the block here
 * @property {string} [site] of that call
 * @property {number} [source]
 * @property {number} [line] where it was allocated
 * @property {[role: string, bytes: number][]} parts one after another, from its start
 * @property {number} window bytes recorded at the start of each part
 */

/**
 * A place in the recording: after a whole call or, with a decision, after that
 * many of its decisions. It may be at one of the findings, and in a lesson it
 * has a section (outline.js).
 * @typedef {{call: number, decision?: number, finding?: number, section?: number}} Position
 * @typedef {Position & {pin?: number | null}} Move a pin of null unpins
 *
 * @typedef {object} Frame
 * @property {Recording} recording
 * @property {import("heapsim/scene.js").Scene} scene
 * @property {Position} position
 * @property {Call} [call] none before the first
 * @property {Gauges} gauges
 * @property {Decision[]} made the call's decisions so far
 * @property {Decision[]} shown those that this step made
 * @property {Set<number>} focus the chunks that they are about
 * @property {Map<number, Word | undefined>} written the words that they wrote, as they were before
 * @property {<T>(look: (scene: import("heapsim/scene.js").Scene) => T) => T[]} atEnds looks before and after the whole call
 */

/**
 * What package playground supplies.
 * @typedef {object} PlaygroundData
 * @property {string} [worker] the URL of what runs scripts, if no server does
 * @property {{name: string, source: string}} [file] what the editor opens
 * @property {string} example
 * @property {LessonData[]} lessons
 * @property {Setting[]} settings
 *
 * @typedef {{number: number, name: string, title: string, section: string, source: string}} LessonData
 * @typedef {{name: string, argument: string, help: string, menu?: string[], allocators?: string[], repeats: boolean, value: string}} Setting
 */

export {};
