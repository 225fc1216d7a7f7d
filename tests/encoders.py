"""A CLAP checkpoint with the real layout, a few columns wide and with random weights."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH, TEXT_WIDTH, DIMENSIONS = 8, 32, 32
DEPTHS, HEADS = [2, 2, 2, 1], [1, 2, 2, 4]
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_LETTERS = [*"abcdefghijklmnopqrstuvwxyz0123456789"]


def write_checkpoint(folder, seed=0):
    folder.mkdir(parents=True)
    save_file(_weights(np.random.default_rng(seed)), folder / "model.safetensors")
    audio = {"depths": DEPTHS, "num_attention_heads": HEADS, "enable_fusion": True}
    audio |= {"patch_embeds_hidden_size": WIDTH, "hidden_size": 8 * WIDTH}
    text = {"hidden_size": TEXT_WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2}
    text |= {"intermediate_size": 2 * TEXT_WIDTH, "vocab_size": len(_SPECIAL + _LETTERS)}
    config = {"audio_config": audio, "text_config": text, "projection_dim": DIMENSIONS}
    (folder / "config.json").write_text(json.dumps(config))
    vocabulary = {token: number for number, token in enumerate(_SPECIAL + _LETTERS)}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [], "unk_token": "<unk>"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def damage(file, size=16):
    """Zero some bytes in the middle, and keep the file's length."""
    with file.open("r+b") as opened:
        opened.seek(file.stat().st_size // 2)
        opened.write(bytes(size))


def _weights(random):
    weights = {}

    def table(name, *shape, scale=1.0):
        weights[name] = (scale * random.standard_normal(shape)).astype(np.float32)

    def linear(name, inputs, outputs):
        table(f"{name}.weight", outputs, inputs, scale=inputs**-0.5)
        table(f"{name}.bias", outputs, scale=0.02)

    def norm(name, size):
        table(f"{name}.weight", size, scale=0.1)
        table(f"{name}.bias", size, scale=0.02)
        weights[f"{name}.weight"] += 1

    def layer(name, size, hidden):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            linear(f"{name}.attention.{part}", size, size)
        linear(f"{name}.intermediate.dense", size, hidden)
        linear(f"{name}.output.dense", hidden, size)

    audio = "audio_model.audio_encoder"
    norm(f"{audio}.batch_norm", 64)
    weights[f"{audio}.batch_norm.running_mean"] = np.full(64, -10, np.float32)
    weights[f"{audio}.batch_norm.running_var"] = np.full(64, 500, np.float32)
    linear(f"{audio}.patch_embed.proj", 16, WIDTH)
    table(f"{audio}.patch_embed.proj.weight", WIDTH, 1, 4, 4, scale=0.25)
    norm(f"{audio}.patch_embed.norm", WIDTH)
    for stage, (depth, heads) in enumerate(zip(DEPTHS, HEADS, strict=True)):
        size = WIDTH * 2**stage
        for number in range(depth):
            block = f"{audio}.layers.{stage}.blocks.{number}"
            layer(block, size, 4 * size)
            table(f"{block}.attention.self.relative_position_bias_table", 225, heads)
            norm(f"{block}.layernorm_before", size)
            norm(f"{block}.layernorm_after", size)
        if stage < 3:
            norm(f"{audio}.layers.{stage}.downsample.norm", 4 * size)
            name = f"{audio}.layers.{stage}.downsample.reduction.weight"
            table(name, 2 * size, 4 * size, scale=(4 * size) ** -0.5)
    norm(f"{audio}.norm", 8 * WIDTH)

    for name, rows in (("word", len(_SPECIAL + _LETTERS)), ("position", 514), ("token_type", 1)):
        table(f"text_model.embeddings.{name}_embeddings.weight", rows, TEXT_WIDTH)
    norm("text_model.embeddings.LayerNorm", TEXT_WIDTH)
    for number in range(2):
        layer(f"text_model.encoder.layer.{number}", TEXT_WIDTH, 2 * TEXT_WIDTH)
        norm(f"text_model.encoder.layer.{number}.attention.output.LayerNorm", TEXT_WIDTH)
        norm(f"text_model.encoder.layer.{number}.output.LayerNorm", TEXT_WIDTH)
    linear("text_model.pooler.dense", TEXT_WIDTH, TEXT_WIDTH)
    for half, size in (("audio", 8 * WIDTH), ("text", TEXT_WIDTH)):
        linear(f"{half}_projection.linear1", size, DIMENSIONS)
        linear(f"{half}_projection.linear2", DIMENSIONS, DIMENSIONS)
    return weights
