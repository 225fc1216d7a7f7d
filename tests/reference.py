"""CLAP as its publishers run it. The parity test and the speed benchmark share this."""

from classifier.models.similarity import unit


class Reference:
    def __init__(self, checkpoint):
        import torch
        from transformers import ClapFeatureExtractor, ClapModel

        torch.set_num_threads(1)
        self.torch, self.checkpoint = torch, checkpoint
        self.model = ClapModel.from_pretrained(checkpoint).eval()
        self.extractor = ClapFeatureExtractor(frequency_min=50)

    def audio(self, samples):
        """From samples at 48 kHz. Fusion is off, which the extractor would switch on at random."""
        image = self.extractor(samples, sampling_rate=48_000, return_tensors="pt")["input_features"]
        is_longer = self.torch.zeros(1, 1, dtype=self.torch.bool)
        return self._unit(self.model.get_audio_features, input_features=image, is_longer=is_longer)

    def text(self, text):
        from transformers import PreTrainedTokenizerFast

        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(self.checkpoint / "tokenizer.json"))
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        return self._unit(self.model.get_text_features, input_ids=ids)

    def _unit(self, half, **inputs):
        with self.torch.inference_mode():
            return unit(half(**inputs).pooler_output[0].numpy())
