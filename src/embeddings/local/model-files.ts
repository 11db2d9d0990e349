/** The files of a model that tare reads, by their paths in its folder or repository. */
export const TOKENIZER_FILE = 'tokenizer.json';
export const POOLING_FILE = '1_Pooling/config.json';

/** The first that a model has is used. Quantized weights are a quarter of the size. */
export const WEIGHT_FILES = [
  'onnx/model_quantized.onnx',
  'onnx/model_quint8_avx2.onnx',
  'onnx/model.onnx',
  'model.onnx',
];
