*** Settings ***
Documentation     The user keywords that a Robot Framework export defines for itself.
Library           SeleniumLibrary

*** Keywords ***
# --- Start Browser
Start Browser
    VAR    ${BASE_URL}    ${BASE_URL.rstrip('/')}    scope=TEST
    ${is_headless}=    Evaluate    $HEADLESS.lower() not in ('0', 'false', 'no')
    IF    $SELENIUM_BROWSER.lower() == 'firefox'
        ${options}=    Evaluate    selenium.webdriver.FirefoxOptions()    modules=selenium.webdriver
        IF    $FIREFOX    Evaluate    setattr($options, 'binary_location', $FIREFOX)
        IF    $is_headless    Evaluate    $options.add_argument('-headless')
        ${driver}=    Evaluate    $GECKODRIVER or shutil.which('geckodriver')
        ${service}=    Evaluate    selenium.webdriver.FirefoxService($driver)    modules=selenium.webdriver
        Create Webdriver    Firefox    options=${options}    service=${service}
    ELSE
        ${options}=    Evaluate    selenium.webdriver.ChromeOptions()    modules=selenium.webdriver
        IF    $CHROME    Evaluate    setattr($options, 'binary_location', $CHROME)
        IF    $is_headless    Evaluate    $options.add_argument('--headless=new')
        # Chrome will not start as root, as in most containers, with its sandbox on.
        IF    hasattr(os, 'geteuid') and os.geteuid() == 0    Evaluate    $options.add_argument('--no-sandbox')
        ${driver}=    Evaluate    $CHROMEDRIVER or shutil.which('chromedriver')
        ${service}=    Evaluate    selenium.webdriver.ChromeService($driver)    modules=selenium.webdriver
        Create Webdriver    Chrome    options=${options}    service=${service}
    END
    Set Selenium Timeout    ${TIMEOUT}
    Set Selenium Implicit Wait    ${TIMEOUT}

# --- Visibility Should Be
Visibility Should Be
    [Documentation]    Looks at every match, and counts a transparent control, such as a restyled checkbox, as visible.
    [Arguments]    ${locator}    ${wanted}
    Set Browser Implicit Wait    0
    ${elements}=    Get WebElements    ${locator}
    ${visible}=    Execute Javascript    return arguments[0].some(element => {
    ...    const box = element?.getBoundingClientRect();
    ...    return box?.width > 0 && box.height > 0 && element.checkVisibility({ visibilityProperty: true }); })
    ...    ARGUMENTS    ${elements}
    Should Be Equal    ${visible}    ${wanted}    Whether the element ${locator} is visible
    [Teardown]    Set Browser Implicit Wait    ${TIMEOUT}

# --- Enabled Should Be
Enabled Should Be
    [Documentation]    Unlike SeleniumLibrary's own, this heeds aria-disabled, and takes a read-only field as enabled.
    [Arguments]    ${locator}    ${wanted}
    ${element}=    Get WebElement    ${locator}
    ${enabled}=    Execute Javascript    const [element] = arguments;
    ...    const control = element.localName === 'label' && element.control || element; let outer = control;
    ...    while (outer && !outer.matches('button:disabled, [aria-disabled]'))
    ...    outer = outer.assignedSlot ?? outer.parentElement ?? outer.parentNode.host;
    ...    return !control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]')
    ...    ARGUMENTS    ${element}
    Should Be Equal    ${enabled}    ${wanted}    Whether the element ${locator} is enabled

# --- Yes Or No
Yes Or No
    [Arguments]    ${text}
    IF    $text.strip().lower() in ('true', 'yes', 'on', '1')    RETURN    ${True}
    IF    $text.strip().lower() in ('false', 'no', 'off', '0')    RETURN    ${False}
    Fail    The expected value "${text}" is neither yes nor no. Use true or false.

# --- Absolute Address
Absolute Address
    [Arguments]    ${address}
    IF    $address.lower().startswith(('http://', 'https://'))    RETURN    ${address}
    RETURN    ${BASE_URL}/${address.removeprefix('/')}

# --- Wait Until Still
Wait Until Still
    [Documentation]    WebDriver clicks where an element has just been. One that never rests is given two seconds.
    [Arguments]    ${locator}
    ${element}=    Get WebElement    ${locator}
    # If the element or its page has gone, the next keyword finds that out.
    Run Keyword And Ignore Error    Execute Async Javascript    const [element, done] = arguments;
    ...    const moves = ({ playState, effect }) => playState === 'running' && effect.target?.contains(element)
    ...    && effect.getComputedTiming().endTime < Infinity;
    ...    const look = (before, tries) => { const place = JSON.stringify(element.getBoundingClientRect());
    ...    if (!tries || (place === before && !document.getAnimations().some(moves))) done();
    ...    else setTimeout(look, 25, place, tries - 1); }; look(null, 80)
    ...    ARGUMENTS    ${element}

# --- Click When Ready: Wait Until Still
Click When Ready
    [Arguments]    ${locator}    ${modifier}=${False}
    Wait Until Element Is Enabled    ${locator}
    Wait Until Still    ${locator}
    ${clicked}=    Run Keyword And Return Status    Click Element    ${locator}    ${modifier}
    IF    $clicked    RETURN
    # Selenium scrolls only to the bottom edge, where a fixed footer may be.
    ${element}=    Get WebElement    ${locator}
    Execute Javascript    arguments[0].scrollIntoView();
    ...    scrollBy(0, arguments[0].getBoundingClientRect().top - innerHeight / 4)    ARGUMENTS    ${element}
    Wait Until Keyword Succeeds    ${TIMEOUT}    0.2s
    ...    Run Keywords    Wait Until Still    ${locator}    AND    Click Element    ${locator}    ${modifier}

# --- Select Content
Select Content
    [Documentation]    To type over it. Clearing a field would leave it, and a page may save it then.
    [Arguments]    ${locator}
    Wait Until Element Is Visible    ${locator}
    ${element}=    Get WebElement    ${locator}
    Execute Javascript    arguments[0].focus(); arguments[0].select()    ARGUMENTS    ${element}

# --- Input Any Text
Input Any Text
    [Documentation]    WebDriver types a tab or a line break as a key, which may leave the field or send a message.
    [Arguments]    ${locator}    ${text}    ${clear}=${True}
    IF    not re.search('[\\t\\ue000-\\ue05d]', $text)
        Input Password    ${locator}    ${{re.sub('\r\n?|\n', '\ue008\n\ue000', $text)}}    ${clear}
        RETURN
    END
    Input Text    ${locator}    ${EMPTY}    ${clear}
    ${element}=    Get WebElement    ${locator}
    VAR    ${script}    arguments[0].focus(); document.execCommand('insertText', false, arguments[1])
    Evaluate    $element.parent.execute_script($script, $element, $text)

# --- Set Checked: Click When Ready
Set Checked
    [Documentation]    Takes a checkbox, a radio button, or the label of a hidden one.
    [Arguments]    ${locator}    ${wanted}
    ${element}=    Get WebElement    ${locator}
    ${checked}=    Execute Javascript    const [element] = arguments;
    ...    return (element.closest('label')?.control ?? element).checked ?? element.ariaChecked === 'true'
    ...    ARGUMENTS    ${element}
    IF    $checked != $wanted    Click When Ready    ${locator}

# --- Set Value
Set Value
    [Documentation]    For date, range and colour inputs, whose keys depend on the browser's language.
    [Arguments]    ${locator}    ${value}
    ${element}=    Get WebElement    ${locator}
    Execute Javascript    const [element, value] = arguments;
    ...    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, value);
    ...    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }))
    ...    ARGUMENTS    ${element}    ${value}

# --- Select Options
Select Options
    [Documentation]    Selects exactly these options, each by its label or else its value.
    [Arguments]    ${locator}    @{choices}
    ${multiple}=    Get Element Attribute    ${locator}    multiple
    IF    $multiple    Unselect All From List    ${locator}
    # In this order, an option that comes in between is found by its label.
    ${values}=    Get List Items    ${locator}    values=True
    ${labels}=    Get List Items    ${locator}
    FOR    ${choice}    IN    @{choices}
        IF    $choice in $labels
            Select From List By Label    ${locator}    ${choice}
        ELSE
            # Selenium would spend the whole timeout on a value, while an option with that label may be on its way.
            Should Contain    ${values}    ${choice}
            Select From List By Value    ${locator}    ${choice}
        END
    END

# --- Select Values
Select Values
    [Arguments]    ${locator}    @{values}
    ${multiple}=    Get Element Attribute    ${locator}    multiple
    IF    $multiple    Unselect All From List    ${locator}
    IF    $values    Select From List By Value    ${locator}    @{values}

# --- Note The Page
Note The Page
    ${started}=    Execute Javascript    return performance.timeOrigin
    VAR    ${PAGE_STARTED}    ${started}    scope=TEST

# --- Wait For The Next Page
Wait For The Next Page
    Wait Until Keyword Succeeds    ${TIMEOUT}    0.2s    Wait For Condition
    ...    return performance.timeOrigin > ${PAGE_STARTED} + 1 && document.readyState === 'complete'

# --- Get New Window
Get New Window
    [Arguments]    ${known}
    ${handles}=    Get Window Handles
    ${new}=    Evaluate    (set($handles) - set($known)).pop()
    RETURN    ${new}

# --- Go To Window
Go To Window
    [Arguments]    ${handle}
    ${library}=    Get Library Instance    SeleniumLibrary
    Evaluate    $library.driver.switch_to.window($handle)

# --- Close Window Unless It Does: Go To Window
Close Window Unless It Does
    [Documentation]    A popup that has done its work closes itself, and must be given the time to.
    [Arguments]    ${handle}
    FOR    ${_}    IN RANGE    10
        ${handles}=    Get Window Handles
        IF    $handle not in $handles    RETURN
        Sleep    0.2s
    END
    Go To Window    ${handle}
    Close Window

# --- Start Pointer At: Move Pointer To
Start Pointer At
    [Documentation]    Returns a chain of actions that starts at an offset from an element's top left corner.
    [Arguments]    ${locator}    ${x}=${None}    ${y}=${None}
    ${library}=    Get Library Instance    SeleniumLibrary
    ${chain}=    Evaluate    selenium.webdriver.ActionChains($library.driver, 50)    modules=selenium.webdriver
    Move Pointer To    ${chain}    ${locator}    ${x}    ${y}
    RETURN    ${chain}

# --- Move Pointer To: Wait Until Still
Move Pointer To
    [Arguments]    ${chain}    ${locator}    ${x}=${None}    ${y}=${None}
    Wait Until Element Is Visible    ${locator}
    Wait Until Still    ${locator}
    ${element}=    Get WebElement    ${locator}
    # WebDriver measures from the middle of the part that is in view.
    ${offset}=    Execute Javascript    const [element, x, y] = arguments; element.scrollIntoViewIfNeeded();
    ...    const box = element.getBoundingClientRect();
    ...    const middle = (from, to, limit) => (Math.max(from, 0) + Math.min(to, limit)) / 2;
    ...    return x === null ? [0, 0] : [
    ...    box.left + element.clientLeft + Number(x) - middle(box.left, box.right, innerWidth),
    ...    box.top + element.clientTop + Number(y) - middle(box.top, box.bottom, innerHeight)]
    ...    ARGUMENTS    ${element}    ${x}    ${y}
    Evaluate    $chain.move_to_element_with_offset($element, *$offset)

# --- Scroll To
Scroll To
    [Documentation]    Goes on while the list grows, since one that loads as it scrolls gets only part of the way.
    [Arguments]    ${locator}    ${x}    ${y}
    ${element}=    Get WebElement    ${locator}
    Execute Async Javascript    const [element, x, y, done] = arguments; let last;
    ...    const scroll = () => { element.scrollTo(x, y); const at = [element.scrollLeft, element.scrollTop].join();
    ...    if (at === last) done(); else { last = at; setTimeout(scroll, 500); } }; scroll()
    ...    ARGUMENTS    ${element}    ${x}    ${y}

# --- Plain Text
Plain Text
    [Documentation]    Text as it is read: with single spaces, and without soft hyphens and zero-width spaces.
    [Arguments]    ${text}
    RETURN    ${{' '.join(re.sub('[\u00ad\u200b]', '', $text).split())}}

# --- Element Should Say: Plain Text
Element Should Say
    [Arguments]    ${locator}    ${expected}    ${whole}
    ${element}=    Get WebElement    ${locator}
    ${text}=    Execute Javascript    return arguments[0].innerText ?? arguments[0].textContent    ARGUMENTS    ${element}
    ${text}=    Plain Text    ${text}
    ${expected}=    Plain Text    ${expected}
    IF    $whole
        Should Be Equal    ${text}    ${expected}
    ELSE
        Should Contain    ${text}    ${expected}
    END

# --- Title Should Say: Plain Text
Title Should Say
    [Arguments]    ${expected}
    ${title}=    Get Title
    ${title}=    Plain Text    ${title}
    ${expected}=    Plain Text    ${expected}
    Should Be Equal    ${title}    ${expected}

# --- Checked Should Be
Checked Should Be
    [Arguments]    ${locator}    ${wanted}
    ${element}=    Get WebElement    ${locator}
    ${checked}=    Execute Javascript    const [element] = arguments;
    ...    const box = [element, element.closest('label')?.control].find(one => ['checkbox', 'radio'].includes(one?.type));
    ...    return box ? box.checked : element.ariaChecked && element.ariaChecked === 'true'
    ...    ARGUMENTS    ${element}
    Should Be Equal    ${checked}    ${wanted}

# --- Open File Chooser: Click When Ready
Open File Chooser
    [Documentation]    Clicks what opens a file chooser, and returns the chooser's input instead of showing it.
    [Arguments]    ${locator}
    Execute Javascript    window.chooserInput = null; const inputs = HTMLInputElement.prototype, { click, showPicker } = inputs;
    ...    inputs.click = inputs.showPicker = function () {
    ...    Object.assign(inputs, { click, showPicker }); window.chooserInput = this;
    ...    if (!this.isConnected) document.body.append(Object.assign(this, { hidden: true })); }
    Click When Ready    ${locator}
    Wait For Condition    return window.chooserInput !== null
    ${input}=    Execute Javascript    return window.chooserInput
    RETURN    ${input}
