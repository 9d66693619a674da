"""croissant.json: MLCommons' description of a dataset, version 1.1, with its Responsible-AI fields.

What the record does not hold and the publisher did not state is left out.
"""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from annotate.output.files import checksum
from annotate.output.phrases import counted
from exports.card import Facts
from exports.card_values import holds
from exports.contents import Contents
from exports.result import REASONS
from schemas.published import scheme_folder

_TERMS = """
    arrayShape citeAs column containedIn equivalentProperty extract field fileObject fileProperty
    fileSet format includes isArray isLiveDataset jsonPath key md5 parentField path recordSet
    references regex repeated replace samplingRate separator source subField transform
""".split()  # noqa: SIM905
_CONTEXT = {term: f"cr:{term}" for term in _TERMS} | {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "name": {"@container": "@language"},
    "description": {"@container": "@language"},
}
_STATED = {
    "annotators": "rai:annotatorDemographics",
    "use_cases": "rai:dataUseCases",
    "limitations": "rai:dataLimitations",
    "biases": "rai:dataBiases",
    "personal_information": "rai:personalSensitiveInformation",
    "social_impact": "rai:dataSocialImpact",
}


def write_croissant(folder: Path, facts: Facts) -> None:
    """Write a dataset's croissant.json, with a record set for each of its Parquet files."""
    details, files, records = facts.details, [], []
    for one in facts.contents:
        meanings = {field.name: holds(one.scheme, field) for field in one.scheme.fields}
        for config in one.rows:
            for split in facts.result.splits[config]:
                path, name = f"{config}/{split}.parquet", f"{config}_{split}"
                files.append(
                    _node("cr:FileObject", path)
                    | {"contentUrl": path, "encodingFormat": "application/x-parquet"}
                    | {"sha256": checksum(folder / path)}
                )
                fields = [
                    _field(name, column, kind, path, column)
                    | ({"description": meanings[column]} if column in meanings else {})
                    for column, kind in one.columns[config].items()
                ]
                records.append(_node("cr:RecordSet", name) | {"field": fields})
    described = (
        f"{counted(facts.result.rows, 'row')} of dialogue, labelled under "
        f"{' and '.join(f'the scheme {one.scheme.name}' for one in facts.contents)}."
    )
    whole = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": facts.title,
        "description": details.statements.get("description", described),
        "version": details.version if facts.history.day else None,
        "datePublished": facts.history.day,
        "creator": [{"@type": "sc:Person", "name": name} for name in details.authors],
        "citeAs": details.citation,
        "url": details.url,
        "license": facts.origins.licences(details.licence),
        **_responsible(facts),
        "distribution": files,
        "recordSet": records,
    }
    known = {key: value for key, value in whole.items() if value not in (None, "", [])}
    text = json.dumps(known, indent=1)
    (folder / "croissant.json").write_text(text + "\n", encoding="utf-8", newline="\n")


def _responsible(facts: Facts) -> dict[str, Any]:
    stated, origins = facts.details.statements, facts.origins
    made = [
        f"{counted(maker.turns, f'{maker.scheme} turn')}: {maker.who} ({maker.source})."
        for maker in facts.makers
    ]
    protocol = [_protocol(one) for one in facts.contents]
    sources = [
        {"@type": "sc:Dataset", "name": source.title}
        | ({"url": source.url} if source.url else {})
        | ({"citation": source.citation} if source.citation else {})
        for source in origins.sources
    ]
    return {
        "rai:dataCollection": "The dialogues were imported from "
        f"{', '.join(source.title for source in origins.sources)}.",
        "rai:dataCollectionMissingData": " ".join(
            f"Left out: {counted(turns, 'turn')} {REASONS[why]}."
            for why, turns in facts.result.left_out.items()
        ),
        "rai:dataAnnotationProtocol": " ".join(protocol),
        "rai:dataAnnotationAnalysis": [
            f"{scheme} {fact.field}: {fact.value:.2f} over {fact.turns:,} turns. {fact.method}"
            for scheme, fact in facts.agreement
        ],
        "rai:machineAnnotationTools": [run.name for run in facts.runs],
        "rai:hasSyntheticData": {"yes": True, "no": False}.get(stated.get("synthetic", "")),
        **{term: stated.get(key) for key, term in _STATED.items()},
        "prov:wasDerivedFrom": sources,
        "prov:wasGeneratedBy": {
            "@type": "prov:Activity",
            "name": "Labelling with tomkit",
            "description": " ".join(made),
        },
    }


def _protocol(contents: Contents) -> str:
    """Return the sentences that say how one scheme's labels were given and accepted."""
    scheme = contents.scheme
    folder = scheme_folder(scheme.name, scheme.version)
    sentences = [f"The scheme {scheme.name} and its guidelines are in {folder}."]
    for mode, turns in sorted(contents.modes.items()):
        sentences.append(f"Given in the mode {mode}: {turns:,} turns.")
    for rule, turns in sorted(contents.rules.items()):
        sentences.append(f"Accepted by the rule {rule}: {turns:,} turns.")
    if settled := contents.chosen + contents.written:
        sentences.append(
            f"Decided by a judge, whose verdict may cover undisputed turns too: {settled:,} turns."
        )
    if contents.whole_dialogue:
        sentences.append(
            f"For at least {contents.whole_dialogue:,} turns, the annotator or judge may have seen "
            "the whole dialogue."
        )
    return " ".join(sentences)


def _node(kind: str, name: str) -> dict[str, Any]:
    return {"@type": kind, "@id": name, "name": name}


def _field(
    parent: str, name: str, kind: Any, file: str, column: str, path: str | None = None
) -> dict[str, Any]:
    node = _node("cr:Field", f"{parent}/{quote(name, safe='')}") | {"name": name}
    if pa.types.is_list(kind):
        node, kind = node | {"isArray": True, "arrayShape": "-1"}, kind.value_type
    if pa.types.is_struct(kind):
        parts = [
            _field(node["@id"], one.name, one.type, file, column, _json_path(path, one.name))
            for one in kind
        ]
        return node | {"subField": parts}
    source: dict[str, Any] = {"fileObject": {"@id": file}, "extract": {"column": column}}
    if path:
        source["transform"] = {"jsonPath": path}
    kinds = {"int": "sc:Integer", "dou": "sc:Float", "boo": "sc:Boolean", "str": "sc:Text"}
    return node | {"dataType": kinds[str(kind)[:3]], "source": source}


def _json_path(parent: str | None, key: str) -> str:
    escaped = re.sub(r"['\\]", r"\\\g<0>", key)
    return f"{parent or '$'}['{escaped}']"
