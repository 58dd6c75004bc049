// How a PDF hand-in looks. pdf.py calls these functions.
#set page(paper: "a4", margin: 2cm, numbering: "1 / 1")
#set text(size: 11pt)
#set block(spacing: 1em)
#show heading: set block(above: 1.6em, below: 0.9em)
#show link: underline
// A word longer than the line may break anywhere.
#show regex("\S{80,}"): word => word.text.clusters().join(sym.zws)

#let paragraph(body) = block(width: 100%, body)
#let barred(stroke, fill, body) = block(width: 100%, inset: 6pt, stroke: (left: stroke), fill: fill, body)
#let answer = barred.with(2pt + rgb("0b57a4"), none)
#let check-right = barred.with(3pt + rgb("0a6b2d"), rgb("eef8f0"))
#let check-wrong = barred.with(3pt + rgb("a3231a"), rgb("fdf1f0"))
#let check-blank = barred.with(3pt + gray, luma(246))
#let check-form = barred.with(3pt + rgb("0b57a4"), rgb("eef4fb"))

#let code(source) = block(
  width: 100%, inset: 6pt, radius: 3pt, fill: luma(246), stroke: 0.5pt + luma(210),
  text(size: 0.9em, raw(source, lang: "python", block: true)),
)
#let printed(lines) = pad(x: 6pt, text(size: 0.9em, raw(lines, block: true)))

// Too large a picture or formula shrinks to fit.
#let fitted(body) = layout(room => {
  let width = measure(body).width + 1pt
  scale(calc.min(1, room.width / width) * 100%, reflow: true, box(width: width, body))
})
#let picture(path) = context {
  let natural = measure(image(path))
  let width = calc.min(natural.width * 0.7, 15cm, 20cm * (natural.width / natural.height))
  image(path, width: width)
}
#let formula(alone, body) = if alone {
  block(width: 100%, align(center, fitted(math.equation(block: true, body))))
} else { math.equation(body) }
#let boxed(body) = box(stroke: 0.5pt, inset: 3pt, math.equation(body))
#let aligned(..lines) = lines.pos().map(line => line.join($&$.body)).join(linebreak())

#let rows(..lines) = {
  let width = calc.max(1, ..lines.pos().map(array.len))
  let filled = lines.pos().map(line => line + ([],) * (width - line.len()))
  show table.cell.where(y: 0): strong
  table(
    columns: width, stroke: (x: none, y: 0.5pt + luma(190)),
    table.header(..filled.at(0, default: ())), // never alone at the foot of a page
    ..filled.slice(calc.min(1, filled.len())).flatten(),
  )
}
