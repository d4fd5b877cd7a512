"""How the HTML page looks, in light and dark, on a desk and on a phone."""

STYLESHEET = """
:root {
  color-scheme: light dark;
  --page: #fff; --ink: #1f2328; --dim: #636c76; --line: #dde1e6; --panel: #f6f8fa;
  --accent: #0a5fd0; --user: #eef4fd; --agent: #8250df; --bar: #5b93e0;
  --good: #1a7f37; --bad: #cf222e; --notice: #9a6700; --add: #ddf8e4; --del: #ffe9e7; --mark: #fff0a8;
  --keyword: #c22a5b; --string: #0a3069; --number: #0550ae; --function: #7a3fd1; --tag: #116329;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #101419; --ink: #e2e7ed; --dim: #949eaa; --line: #2d343d; --panel: #191f27;
    --accent: #6cb0ff; --user: #172439; --agent: #bc8cff; --bar: #3f7fd4;
    --good: #56d364; --bad: #ff7b72; --notice: #e3b341; --add: #14321f; --del: #40191d; --mark: #66520f;
    --keyword: #ff7b9c; --string: #a5d6ff; --number: #79c0ff; --function: #d2a8ff; --tag: #7ee787;
  }
}
* { box-sizing: border-box; }
html { -webkit-text-size-adjust: 100%; text-size-adjust: 100%; }
body {
  display: flex; flex-direction: column;
  margin: 0; background: var(--page); color: var(--ink); overflow-wrap: break-word;
  font: 15px/1.55 system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
}
main, nav { width: 100%; max-width: 60rem; margin: 0 auto; padding: 2.5rem 1.5rem 5rem; }
nav { order: -1; padding-bottom: 1rem; }
section { content-visibility: auto; contain-intrinsic-size: auto 50rem; }
a[href] { color: var(--accent); text-decoration: none; }
a[href]:hover { text-decoration: underline; }
small, .dim, .remark, .c { color: var(--dim); }
small, .remark { font-size: 13px; font-weight: 400; }
.remark { margin: .5rem 0; }
.good { color: var(--good); } .bad { color: var(--bad); } .notice { color: var(--notice); }
.k { color: var(--keyword); } .s { color: var(--string); } .m { color: var(--number); }
.f { color: var(--function); } .t { color: var(--tag); }
mark { background: var(--mark); color: inherit; border-radius: 2px; }
h1 { font-size: 1.7rem; line-height: 1.25; margin: 4rem 0 .4rem; letter-spacing: -.01em; }
h1:first-child { margin-top: 0; }
h2 { font-size: 1rem; margin: 2.4rem 0 .8rem; padding-bottom: .3rem; border-bottom: 1px solid var(--line); }
h1 a[href], h2 a[href] { color: inherit; }
h2 small { margin-left: .5rem; }
code, pre, .fields { font: 12.5px/1.5 var(--mono); tab-size: 4; }
pre {
  margin: .5rem 0; padding: .6rem .8rem; border-radius: 6px; background: var(--panel);
  max-height: 32rem; overflow: auto;
}
pre.output, pre.bad, pre.notice, .inside > pre.code { white-space: pre-wrap; overflow-wrap: anywhere; }
.listing i { color: var(--dim); font-style: normal; user-select: none; -webkit-user-select: none; }
pre.diff { padding: 0; display: grid; grid-template-columns: minmax(max-content, 1fr); }
.diff span { padding: 0 .8rem; }
.add { background: var(--add); } .del { background: var(--del); }
.diff .hunk { color: var(--dim); padding-block: .15rem; }

.facts {
  display: flex; flex-wrap: wrap; gap: .7rem 2rem; margin: 1.2rem 0; padding: .9rem 1.1rem;
  border: 1px solid var(--line); border-radius: 8px; background: var(--panel);
}
.facts div { min-width: 0; }
dt { color: var(--dim); } dd { margin: 0; overflow-wrap: anywhere; }
.facts dt { font-size: 12px; } .facts dd { font-size: 14px; }
.fields { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 0 1rem; margin: .5rem 0; }

.table { overflow-x: auto; margin: .8rem 0; }
table { border-collapse: collapse; font-size: 13.5px; }
.table table { width: 100%; }
th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
.table th { color: var(--dim); font-size: 12px; font-weight: 600; }
.table th, .table td { white-space: nowrap; }
.table .n { text-align: right; font-variant-numeric: tabular-nums; }
.table .wide { white-space: normal; overflow-wrap: anywhere; min-width: 9rem; }
.table :is(th, td):first-child { padding-left: 0; } .table :is(th, td):last-child { padding-right: 0; }
.roomy th:not(.wide) { width: 1%; }
.table tbody tr:hover { background: var(--panel); }
.table tfoot td { font-weight: 600; border-bottom: 0; }
.bar { display: block; width: 6rem; padding-top: .35em; }
.bar i { display: block; height: .8em; min-width: 2px; border-radius: 2px; background: var(--bar); }
.chart { margin: 1.5rem 0; }
figcaption { font-weight: 600; font-size: 13.5px; }
.bars {
  display: flex; height: 10rem; border-top: 1px dashed var(--line); border-bottom: 1px solid var(--dim);
}
.bars div { flex: 1; min-width: 0; display: flex; align-items: flex-end; justify-content: center; }
.bars div:hover { background: var(--panel); }
.bars i { width: 80%; min-width: 1px; max-width: 5rem; background: var(--bar); border-radius: 2px 2px 0 0; }
.labels { display: flex; color: var(--dim); font-size: 11px; line-height: 1.3; }
.labels span { padding: .3rem .2rem 0 0; } .sparse .labels { text-align: center; }

article { margin: 1rem 0 0; } section > :first-child { margin-top: 0; }
article > :last-child { margin-bottom: 0; } section + section { margin-top: .25rem; }
article > header { margin-bottom: .2rem; font-size: 13px; }
article > header small { margin-left: .3rem; }
.user { padding: .7rem 1rem; border-radius: 8px; background: var(--user); }
.user > header b { color: var(--accent); }
.user > .typed, .user > .prose { max-height: 32rem; overflow-y: auto; }
.assistant > header b { color: var(--dim); }
.typed { white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; }
.prose { margin: .6rem 0; overflow-x: auto; }
.prose > :first-child, header + .prose { margin-top: 0; } .prose > :last-child { margin-bottom: 0; }
.prose :is(p, ul, ol, table, blockquote) { margin: .6rem 0; }
.prose :is(ul, ol) { padding-left: 1.6rem; } .prose li > :is(p, ul, ol) { margin: .2rem 0; }
.prose :is(h3, h4, h5, h6) { margin: 1.1rem 0 .4rem; font-size: 15px; }
.prose h3 { font-size: 19px; } .prose h4 { font-size: 17px; }
.prose :not(pre) > code { padding: .1em .35em; border-radius: 4px; background: #8893a126; }
.prose blockquote { padding-left: .9rem; border-left: 3px solid var(--line); color: var(--dim); }
.prose :is(th, td) { border: 1px solid var(--line); } .prose th { background: var(--panel); }
.prose hr { border: 0; border-top: 1px solid var(--line); }
.checklist { list-style: none; margin: .5rem 0; padding: 0; font-size: 13.5px; }
.checklist .todo::before { content: "☐ "; } .checklist .done::before { content: "☑ "; }
.checklist .done { color: var(--dim); }

.fold { margin: .25rem 0; border: 1px solid var(--line); border-radius: 6px; }
.line {
  display: flex; align-items: baseline; gap: .55rem; padding: .25rem .7rem .25rem .5rem;
  font-size: 13.5px; border-radius: 5px; list-style: none;
}
summary { cursor: pointer; } summary:hover { background: var(--panel); }
summary::-webkit-details-marker { display: none; }
.line::before { content: ""; flex: none; width: .6rem; color: var(--dim); }
summary.line::before { content: "▸"; } [open] > summary.line::before { content: "▾"; }
.line > * { flex: none; max-width: 60%; }
.line small { font-size: 12px; font-variant-numeric: tabular-nums; }
.line .detail { flex: 1; min-width: 0; max-width: none; color: var(--dim); }
:not([open]) > summary .detail { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
[open] > .line .detail { color: var(--ink); overflow-wrap: anywhere; }
.inside { padding: 0 .7rem .2rem; font-size: 14px; }
.fold.agent { border-left: 3px solid var(--agent); }
.fold.agent > .line b { color: var(--agent); }
.fold.failed { border-left: 3px solid var(--bad); }
.fold.note { border-color: transparent; color: var(--dim); }
.fold.note[open] { border-color: var(--line); }
.fold.plain { border: 0; margin: .8rem 0; }
.plain > .line { padding-left: 0; } .plain > .inside { padding: 0; }

@media (max-width: 40rem) {
  main, nav { padding: 1.2rem .8rem 3rem; }
  h1 { font-size: 1.35rem; }
  code, pre, .fields { font-size: 11.5px; }
  .facts { gap: .6rem 1.3rem; padding: .7rem .8rem; }
  .minor { display: none; }
  .bar { width: 4rem; }
  th, td { padding-inline: .4rem; }
  .line { gap: .35rem; padding-inline: .35rem .5rem; }
  .inside { padding-inline: .4rem; }
  [open] > .line { flex-wrap: wrap; }
  [open] > .line small { margin-left: auto; }
  [open] > .line .detail:not(:empty) { flex: 1 0 100%; order: 1; }
}
@media print {
  section { content-visibility: visible; }
  pre, .user > .typed, .user > .prose { max-height: none; white-space: pre-wrap; }
  .user > .prose { white-space: normal; }
}
"""
