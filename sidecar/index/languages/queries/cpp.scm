(namespace_definition name: (_) @module) @definition
(class_specifier name: [(type_identifier) @class (qualified_identifier) @class (template_type name: (_) @class)] body: (_)) @definition
[(alias_declaration name: (_) @type) (concept_definition name: (_) @type)] @definition

(function_definition declarator: [
  (function_declarator declarator: [(field_identifier) (operator_name) (destructor_name)] @function)
  (_ (function_declarator declarator: [(field_identifier) (operator_name)] @function))
  (_ (_ (function_declarator declarator: [(field_identifier) (operator_name)] @function)))
  (function_declarator declarator: (template_function name: (_) @function))
  (function_declarator declarator: (qualified_identifier) @method)
  (_ (function_declarator declarator: (qualified_identifier) @method))
  (_ (_ (function_declarator declarator: (qualified_identifier) @method)))]) @definition
(function_definition declarator: (operator_cast "operator" @function)) @definition
(field_declaration declarator: [
  (function_declarator declarator: [(field_identifier) (operator_name)] @declaration)
  (_ (function_declarator declarator: [(field_identifier) (operator_name)] @declaration))
  (_ (_ (function_declarator declarator: [(field_identifier) (operator_name)] @declaration)))]) @definition
(declaration declarator: [
  (function_declarator declarator: [(destructor_name) (operator_name)] @declaration)
  (_ (function_declarator declarator: (operator_name) @declaration))]) @definition

(raw_string_literal) @text
(template_declaration "template" @decorator (template_parameter_list) @decorator)
(attribute_declaration) @decorator
